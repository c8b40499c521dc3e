"""A survey in words, and as data. All text from a report is put on one line, so it cannot fake a line."""

from collections.abc import Iterator, Mapping
from typing import Any

from research_core.api.evidence import Source
from research_core.api.task import ResearchTask
from research_core.document import is_file
from research_core.retraction.survey import Finding, Survey
from research_core.retraction.targets import Target
from research_core.text import counted, one_line

_MOST_NAMES = 10


def reading(target: Target, namespace: str) -> Iterator[str]:
    """How the argument was read, and how to ask for the other thing that it may have meant."""
    yield one_line(f"Looking in {namespace} for reports that cite {target}", 3000)
    if target.whole_site:
        yield f"For the whole site, give {target.whole_site}"
    elif target.kind == "file" and "." not in target.value:
        yield "For a site, give its whole domain, such as example.org"


def findings(survey: Survey) -> str:
    return "".join("\n".join(_lines(finding)) + "\n\n" for finding in survey.findings)


def _lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.name}: {one_line(finding.task.question, 200)}"
    for source in finding.cited:
        yield f"  Cites [{source.id}] {one_line(_called(source), 2000)}"
    if alone := len(finding.alone):
        yield f"  {counted(alone, 'claim rests', 'claims rest')} on it alone:"
        yield from (f"    - {one_line(claim.text, 10_000)}" for claim in finding.alone)
    elif finding.shared:
        yield "  No claim rests on it alone."
    else:
        yield "  The claims that cite it were trimmed from the evidence."
    if finding.shared:
        yield f"  {counted(finding.shared, 'claim cites', 'claims cite')} it beside another source."
    if finding.reissue:
        yield f"  Already reissued as {finding.reissue.metadata.name} ({finding.reissue.phase})."
    elif finding.replaced_by:
        yield f"  Replaced by {finding.replaced_by.metadata.name}, so it gets no reissue of its own."
    elif finding.is_own_reissue:
        yield "  This is already a reissue without it, and could not mend those claims."


def _called(source: Source) -> str:
    return f"the file {source.title}" if is_file(source.url) else source.url


def remarks(survey: Survey) -> Iterator[str]:
    """What was not searched, and the total."""
    for gap in survey.unreadable:
        yield f"warning: {gap.task} could not be searched: {one_line(gap.why, 1000)}"
    for gap in survey.trimmed:
        yield f"warning: the evidence of {gap.task} was trimmed to fit a ConfigMap; {gap.why}"
    if names := survey.unfinished:
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        yield f"Not finished, and so not searched: {', '.join(names[:_MOST_NAMES])}{more}."
    citing = counted(len(survey.findings), "cites", "cite") if survey.findings else "none cites"
    unread = f" {len(survey.unreadable)} could not be searched." if survey.unreadable else ""
    yield f"Searched {counted(survey.searched, 'report')}: {citing} it.{unread}"


def data(
    target: Target, survey: Survey, created: Mapping[str, ResearchTask], errors: Mapping[str, str]
) -> dict[str, Any]:
    """`created` and `errors` say how each report's reissue went, by the report's name."""
    return {
        "target": {"kind": target.kind, "value": target.value},
        "searched": survey.searched,
        "reports": [_report(it, created.get(it.name), errors.get(it.name)) for it in survey.findings],
        "unreadable": [{"task": gap.task, "why": gap.why} for gap in survey.unreadable],
        "trimmed": [{"task": gap.task, "why": gap.why} for gap in survey.trimmed],
        "unfinished": survey.unfinished,
    }


def _report(finding: Finding, created: ResearchTask | None, error: str | None) -> dict[str, Any]:
    report = {
        "task": finding.name,
        "question": finding.task.question,
        "sources": [source.wire() for source in finding.cited],
        "claims": [claim.wire() for claim in finding.alone],
        "sharedClaims": finding.shared,
    }
    if reissue := created or finding.reissue or (finding.task if finding.is_own_reissue else None):
        report["reissue"] = {
            "task": reissue.metadata.name,
            "phase": reissue.phase.value,
            "created": bool(created),
        }
    elif finding.replaced_by:
        report["replacedBy"] = finding.replaced_by.metadata.name
    return report | ({"error": error} if error else {})
