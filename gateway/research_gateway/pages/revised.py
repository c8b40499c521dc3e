"""What a report's page says of other versions: what changed since the earlier one, and what came after."""

import asyncio
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from research_core.api.changes import Change, Changes
from research_core.api.schedule import ResearchSchedule
from research_core.api.task import ResearchTask
from research_core.kube import successors
from research_core.kube.client import SCHEDULES, ApiError
from research_core.kube.rights import may
from research_core.kube.tasks import Tasks
from research_core.kube.watches import Watches, may_vanish
from research_core.report.publication import Publication
from research_gateway import cadences, revisions
from research_gateway.pages.differences import marked
from research_gateway.pages.rendering import fragment


@dataclass(frozen=True)
class _Compared:
    change: Change
    claims: tuple[Markup, Markup]
    """Before and after, with the differing words marked."""
    passages: tuple[Markup, Markup]
    has_place: bool
    """Whether the report on this page has the claim. A trimmed copy of the evidence may not."""


async def context(
    tasks: Tasks, task: ResearchTask, changes: Changes | None, *, thorough: bool
) -> dict[str, Any]:
    """Whatever the visitor may not know is left out, and never costs the report."""
    origin = task.spec.from_
    earlier = changes.earlier_task if changes else origin.task if origin and task.revision_kind else ""
    watch, may_watch = await asyncio.gather(
        _watch_of(tasks, task), may(tasks.kube, "create", tasks.namespace, kind=SCHEDULES)
    )
    last = watch.status.last_report if watch else None
    return {
        "earlier": earlier,
        "earlier_is_gone": bool(earlier) and await revisions.is_gone(tasks, earlier, task),
        "newer": await successors.of(tasks, task, last_of_watch=last, thorough=thorough),
        "watch": watch,
        "cadence": cadences.in_words(watch.spec.schedule, watch.spec.time_zone) if watch else "",
        "watch_needs_it": watch is not None and _needs(watch, task),
        "may_watch": may_watch,
        "may_vanish": may_vanish(task),
    }


def claims_html(publication: Publication) -> Markup:
    """Each claim that is not as it was, before and after."""
    changes, known = publication.evidence.changes, publication.evidence.claims_by_id()
    compared = [
        _Compared(
            change,
            marked(change.before, change.after),
            marked(*(it.text if it else "" for it in (change.passage_before, change.passage_after))),
            change.claim in known,
        )
        for change in (changes.claims if changes else [])
    ]
    return Markup(fragment("changed_claims.html", compared=compared, locale=publication.locale))


async def _watch_of(tasks: Tasks, task: ResearchTask) -> ResearchSchedule | None:
    try:
        return await Watches(tasks.kube, tasks.namespace).of(task)
    except ApiError as error:
        if error.status == 401:
            raise
        return None


def _needs(watch: ResearchSchedule, task: ResearchTask) -> bool:
    """Whether the watch's next run would refresh this very report."""
    origin = watch.spec.task_template.spec.from_
    return task.metadata.name == (watch.status.last_report or (origin.task if origin else None))
