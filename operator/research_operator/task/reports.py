"""Check a finished run's report and publish it."""

import asyncio
import hashlib
from collections.abc import Iterator
from functools import partial

from pydantic import ValidationError

from research_core.api.evidence import Evidence
from research_core.api.reasons import Reason
from research_core.api.status import Phase, ReportRef
from research_core.api.task import ResearchTask
from research_core.kube import artifacts
from research_core.kube.client import Object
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
_TRIMMED = "Trimmed to fit; research.reports in Postgres has all of it."


async def publish(context: Context, task: ResearchTask) -> Outcome:
    stored = await context.database.run(partial(progress.report, thread_id=task.metadata.uid))
    if stored is None or stored.reason not in set(Reason) or not (markdown := clean(stored.markdown)).strip():
        return Outcome(_INVALID)
    try:
        evidence = Evidence.model_validate_json(stored.evidence)
    except ValidationError:
        return Outcome(_INVALID)
    content = await asyncio.to_thread(artifacts.pack, _files(markdown, stored.evidence))
    trimmed = "" if content else _TRIMMED
    content = content or await asyncio.to_thread(trim, markdown, evidence)
    name = await configmaps.publish(context.kube, task, "-report", content, trimmed=trimmed)

    whole, reason = markdown.encode(), Reason(stored.reason)
    phase = Phase.SUCCEEDED if reason is Reason.REPORT_READY else Phase.PARTIAL
    message = " ".join(filter(None, (one_line(stored.message, 1000) or "The report is ready.", trimmed)))
    return Outcome(
        TaskState(phase, reason, message),
        ReportRef(config_map=name, bytes=len(whole), sha256=hashlib.sha256(whole).hexdigest()),
        evidence.counts(),
    )


def trim(markdown: str, evidence: Evidence) -> Object:
    """The first of ever shorter versions that fits."""
    versions = (
        _files(text, it.model_dump_json(exclude_none=True)) for text, it in _shorter(markdown, evidence)
    )
    return next(filter(None, map(artifacts.pack, versions)))


def _shorter(markdown: str, evidence: Evidence) -> Iterator[tuple[str, Evidence]]:
    """Further passages go first, then all passages, then claims and sources, and last the report's end."""
    claims, sources = evidence.claims, evidence.sources
    evidence = evidence.model_copy(update={"trimmed": True})
    for cut in ({"more_passages": None}, {"passage": "", "focus": None}):
        claims = [claim.model_copy(update=cut) for claim in claims]
        yield markdown, evidence.model_copy(update={"claims": claims})
        # A reader can rebuild the tree from report.md, so it goes before anything else does.
        yield markdown, evidence.model_copy(update={"claims": claims, "tree": None})
    evidence = evidence.model_copy(update={"tree": None})
    while claims or sources:
        claims, sources = claims[: len(claims) // 4], sources if claims else sources[: len(sources) // 4]
        yield markdown, evidence.model_copy(update={"claims": claims, "sources": sources})
    while markdown:
        markdown = markdown[: len(markdown) // 2]
        yield markdown + _CUT, Evidence(uncited=evidence.uncited, trimmed=True)


def _files(markdown: str, evidence: str) -> dict[str, str]:
    return {artifacts.REPORT: markdown, artifacts.EVIDENCE: evidence}
