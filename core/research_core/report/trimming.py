"""Make a report's evidence fit a size limit, giving up first what a reader misses least."""

from collections.abc import Callable, Iterator

from research_core.api.changes import Changes
from research_core.api.evidence import Claim, Evidence

MAX_BYTES = 16 * 2**20
"""The most that Postgres keeps of report.md, and of evidence.json."""

_SHARE_OF_CHANGES = 0.1  # of the rest of the evidence
_CUTS: tuple[Callable[[Claim], dict[str, object]], ...] = (
    lambda claim: {"more_passages": None},
    lambda claim: {"passage": claim.focus or claim.passage, "focus": None},
    lambda claim: {"passage": ""},
)


def stored_form(evidence: Evidence) -> str:
    """evidence.json, within the limit."""
    text = evidence.model_dump_json(exclude_none=True, indent=1) + "\n"
    if len(text.encode()) <= MAX_BYTES:
        return text
    versions = (it.model_dump_json(exclude_none=True) for it in shorter(evidence))
    return next(version for version in versions if len(version.encode()) <= MAX_BYTES)


def shorter(evidence: Evidence) -> Iterator[Evidence]:
    """Passages go before any claim does. A list of changes gives way first, unless it is a small part."""
    evidence = evidence.model_copy(update={"trimmed": True})
    changes, lists = evidence.changes, _shorter_lists(evidence.changes)
    for thinner in _with_fewer_passages(evidence):
        share = _size(evidence.model_copy(update={"changes": None})) * _SHARE_OF_CHANGES if changes else 0
        while changes and _size(changes) > share and (less := next(lists, None)):
            yield evidence.model_copy(update={"changes": (changes := less)})
        yield (evidence := thinner.model_copy(update={"changes": changes}))
    for changes in lists:
        yield (evidence := evidence.model_copy(update={"changes": changes}))
    claims, sources = evidence.claims, evidence.sources
    while claims or sources:
        claims, sources = claims[: len(claims) // 4], sources if claims else sources[: len(sources) // 4]
        yield evidence.model_copy(update={"claims": claims, "sources": sources})


def only_counted(changes: Changes) -> Changes:
    return changes.model_copy(update={"claims": [], "sources": [], "failed_searches": []})


def _with_fewer_passages(evidence: Evidence) -> Iterator[Evidence]:
    """Further passages go first, then all but each passage's highlight, and then that too."""
    claims = evidence.claims
    for cut in _CUTS:
        claims = [claim.model_copy(update=cut(claim)) for claim in claims]
        yield evidence.model_copy(update={"claims": claims})
        # A reader can rebuild the tree from report.md, so it goes before anything else does.
        yield evidence.model_copy(update={"claims": claims, "tree": None})


def _shorter_lists(changes: Changes | None) -> Iterator[Changes]:
    """Passages go first, then unchecked claims, and then ever more of the others. The counts stay true."""
    if not changes:
        return
    listed = [it.model_copy(update={"passage_before": None, "passage_after": None}) for it in changes.claims]
    while listed:
        yield changes.model_copy(update={"claims": listed})
        altered = [it for it in listed if it.kind != "unchecked"]
        listed = altered if 0 < len(altered) < len(listed) else listed[: len(listed) // 2]
    yield changes.model_copy(update={"claims": []})
    yield only_counted(changes)


def _size(model: Evidence | Changes) -> int:
    return len(model.model_dump_json(exclude_none=True))
