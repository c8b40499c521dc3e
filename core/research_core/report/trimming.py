"""Make a report's evidence fit a size limit, giving up first what a reader misses least."""

from collections.abc import Callable, Iterator

from research_core.api.evidence import Claim, Evidence

MAX_BYTES = 16 * 2**20
"""The most that Postgres keeps of report.md, and of evidence.json."""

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
    """Further passages go first, then all but each passage's highlight, then passages, changes and claims."""
    claims, sources = evidence.claims, evidence.sources
    evidence = evidence.model_copy(update={"trimmed": True})
    for cut in _CUTS:
        claims = [claim.model_copy(update=cut(claim)) for claim in claims]
        yield evidence.model_copy(update={"claims": claims})
        # A reader can rebuild the tree from report.md, so it goes before anything else does.
        yield evidence.model_copy(update={"claims": claims, "tree": None})
    if changes := evidence.changes:
        bare = [
            it.model_copy(update={"passage_before": None, "passage_after": None}) for it in changes.claims
        ]
        for listed in (bare, []):
            fewer = {"claims": listed} if listed else {"claims": [], "sources": [], "failed_searches": []}
            evidence = evidence.model_copy(update={"changes": changes.model_copy(update=fewer)})
            yield evidence.model_copy(update={"claims": claims, "tree": None})
    while claims or sources:
        claims, sources = claims[: len(claims) // 4], sources if claims else sources[: len(sources) // 4]
        yield evidence.model_copy(update={"claims": claims, "sources": sources, "tree": None})
