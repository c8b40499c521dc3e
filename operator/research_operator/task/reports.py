"""Check a finished run's report and publish it."""

import asyncio
import hashlib
from collections.abc import Iterator
from functools import partial

from pydantic import ValidationError

from research_core.api.evidence import Evidence
from research_core.api.reasons import WHOLE_REPORT, Reason
from research_core.api.status import Phase, ReportRef
from research_core.api.task import ResearchTask
from research_core.kube import artifacts
from research_core.kube.client import Object
from research_core.report import trimming
from research_core.store import progress
from research_core.text import clean, one_line
from research_operator.context import Context
from research_operator.task import configmaps, states
from research_operator.task.observed import Outcome
from research_operator.task.states import TaskState

_INVALID = states.failed(
    Reason.INVALID_REPORT,
    "The runner saved a report that is malformed or above 16 MiB. Check that its image fits the operator's.",
)
_CUT = "\n\n*The rest of this report did not fit in its ConfigMap. Postgres has all of it.*\n"
_TRIMMED = "Trimmed to fit, the evidence first; research.reports in Postgres has more."


async def publish(context: Context, task: ResearchTask, thread_id: str) -> Outcome | None:
    """None if Postgres has no report. A failover may lose one just after it was seen."""
    stored = await context.database.run(partial(progress.report, thread_id=thread_id))
    if stored is None:
        return None
    if stored.reason not in set(Reason) or not (markdown := clean(stored.markdown)).strip():
        return Outcome(_INVALID)
    evidence, content = Evidence(), None
    if stored.evidence is not None:
        try:
            evidence = Evidence.model_validate_json(stored.evidence)
        except ValidationError:
            return Outcome(_INVALID)
        content = await asyncio.to_thread(_packed, markdown, evidence, stored.evidence)
    trimmed = _TRIMMED if evidence.trimmed or not content else ""
    content = content or await asyncio.to_thread(trim, markdown, evidence)
    name, _ = await configmaps.publish(context.kube, task, "-report", content, trimmed=trimmed)

    whole, reason = markdown.encode(), Reason(stored.reason)
    phase = Phase.SUCCEEDED if reason in WHOLE_REPORT else Phase.PARTIAL
    message = " ".join(filter(None, (one_line(stored.message, 1000) or "The report is ready.", trimmed)))
    return Outcome(
        TaskState(phase, reason, message),
        ReportRef(config_map=name, bytes=len(whole), sha256=hashlib.sha256(whole).hexdigest()),
        None if stored.evidence is None else evidence.counts(),
        evidence.changes,
    )


def trim(markdown: str, evidence: Evidence) -> Object:
    """The first of ever shorter versions that fits."""
    versions = (
        _packed(text, it, it.model_dump_json(exclude_none=True)) for text, it in _shorter(markdown, evidence)
    )
    return next(filter(None, versions))


def _shorter(markdown: str, evidence: Evidence) -> Iterator[tuple[str, Evidence]]:
    """The report itself is cut only if it does not fit even alone."""
    yield from ((markdown, less) for less in trimming.shorter(evidence))
    counted = evidence.changes and trimming.only_counted(evidence.changes)
    while markdown:
        markdown = markdown[: len(markdown) // 2]
        yield markdown + _CUT, Evidence(uncited=evidence.uncited, trimmed=True, changes=counted)


def _packed(markdown: str, evidence: Evidence, as_json: str) -> Object | None:
    listed = {}
    if evidence.changes:
        # Imported when used, since it brings the Markdown reader, which only a refresh or a reissue needs.
        from research_core.report import changes

        listed[artifacts.CHANGES] = changes.write(evidence.changes, evidence.claims)
    return artifacts.pack({artifacts.REPORT: markdown, **listed, artifacts.EVIDENCE: as_json})
