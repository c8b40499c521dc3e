"""A watch as its page and the API show it: what it asks, how it is doing, and what its runs found."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import ValidationError

from research_core.api.base import Model
from research_core.api.reasons import Reason
from research_core.api.schedule import PastRun, ResearchSchedule
from research_core.api.status import QUESTION_LENGTH, ChangeCounts, Phase, TaskStatus
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.rights import unless_forbidden
from research_core.kube.schedules import owner_of
from research_core.kube.tasks import Tasks, parse
from research_core.kube.watches import QUESTION_ANNOTATION, Cadence, Watches, starts_from
from research_core.text import one_line
from research_gateway import cadences, revisions

_Statuses = dict[str, TaskStatus]
"""The statuses of a watch's tasks, by name."""
_ByOwner = defaultdict[str | None, _Statuses]
"""Those statuses for each schedule, by its UID."""
_READS_AT_ONCE = 10


class Run(PastRun):
    """A finished run of a watch."""

    exists: bool | None = None
    """Whether its task, and so its report, is still there. Absent if the caller may not list tasks."""

    @property
    def is_quiet(self) -> bool:
        return self.phase is Phase.SUCCEEDED and self.changes == ChangeCounts()


class Watch(Model):
    """A ResearchSchedule with `report: Changes`."""

    name: str
    question: str
    """Its beginning, if it is long."""
    schedule: str
    """The cron expression."""
    time_zone: str | None = None
    cadence: str
    """The same in words."""
    suspend: bool
    state: Literal["Watching", "Refreshing", "Paused", "NeedsAttention"]
    problems: list[str]
    """What keeps it from working, or went wrong in its last run."""
    created_at: datetime | None = None
    next_run: datetime | None = None
    """Absent while it is paused, and until the operator has seen it."""
    first_report: str | None = None
    """The task that it started from, while that exists."""
    last_report: str | None = None
    """The task with its newest report."""
    active: list[str]
    """Its tasks that have not finished."""
    runs: list[Run]
    """Newest first. One that found nothing is listed only while its task exists, or while it is the last."""


async def start(tasks: Tasks, name: str, cadence: Cadence) -> tuple[ResearchSchedule, bool]:
    """The task's one watch, and whether this call made it."""
    task = await tasks.with_question(await tasks.get(name))
    revisions.require_report(task, "watch")
    return await Watches(tasks.kube, tasks.namespace).start(task, cadence)


async def one(watches: Watches, schedule: ResearchSchedule, *, is_new: bool = False) -> Watch:
    by_owner = await _statuses(watches, schedule.metadata.name, cached=not is_new)
    return (await _described(watches, [schedule], by_owner))[0]


async def every(watches: Watches) -> list[Watch]:
    """Newest first."""
    schedules = await watches.all()
    found = await _described(watches, schedules, await _statuses(watches)) if schedules else []
    return sorted(found, key=lambda it: it.created_at or datetime.now(UTC), reverse=True)


async def _described(
    watches: Watches, schedules: Sequence[ResearchSchedule], by_owner: _ByOwner | None
) -> list[Watch]:
    tasks, turn = Tasks(watches.kube, watches.namespace), asyncio.Semaphore(_READS_AT_ONCE)

    async def described(schedule: ResearchSchedule) -> Watch:
        async with turn:
            first, is_gone = await _first_report(tasks, schedule)
        return describe(
            schedule, None if by_owner is None else by_owner[schedule.metadata.uid], first, is_gone
        )

    return await asyncio.gather(*map(described, schedules))


async def _statuses(watches: Watches, name: str = "", *, cached: bool = True) -> _ByOwner | None:
    """None if the caller may not list tasks."""
    by_owner = _ByOwner(dict)
    with unless_forbidden():
        for body in await watches.runs(name, cached=cached):
            if "deletionTimestamp" not in (metadata := body["metadata"]):
                with contextlib.suppress(ValidationError):  # one odd task must not hide the others
                    by_owner[owner_of(metadata)][metadata["name"]] = parse(TaskStatus, body.get("status", {}))
        return by_owner
    return None


async def _first_report(tasks: Tasks, schedule: ResearchSchedule) -> tuple[ResearchTask | None, bool]:
    """The task in the template's `from`, and whether it is known to be gone."""
    if (origin := schedule.spec.task_template.spec.from_) is None:
        return None, False
    try:
        task = await tasks.get(origin.task)
    except ValidationError:
        return None, False
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return None, error.status == 404
    return (await tasks.with_question(task), False) if starts_from(schedule, task) else (None, True)


def describe(
    schedule: ResearchSchedule, own: _Statuses | None, first: ResearchTask | None, first_is_gone: bool
) -> Watch:
    spec, status, runs = schedule.spec, schedule.status, _runs(schedule, own)
    unfinished = [name for name, it in (own or {}).items() if not it.finished]
    active = status.active if own is None else unfinished
    kept = [run.task for run in runs if run.phase is not Phase.FAILED and run.exists is not False]
    last_report = status.last_report or next(iter(kept), None)
    problems = list(_problems(schedule, own or {}, runs))
    # Once the operator has noticed the deletion, its condition says so, and once is enough.
    is_said = any(it.reason == Reason.NOTHING_TO_REFRESH for it in status.conditions)
    if first_is_gone and not (is_said or last_report or active):
        problems.append(
            "The report that it starts from was deleted. End this watch, and watch a newer report."
        )
    state = "NeedsAttention" if problems else "Refreshing" if active else "Watching"
    return Watch.model_validate(
        {
            "name": schedule.metadata.name,
            "question": one_line(_question(schedule, own or {}, first), QUESTION_LENGTH),
            "schedule": spec.schedule,
            "timeZone": spec.time_zone,
            "cadence": cadences.in_words(spec.schedule, spec.time_zone),
            "suspend": spec.suspend,
            "state": "Paused" if spec.suspend else state,
            "problems": [one_line(it, 1000) for it in problems],
            "createdAt": schedule.metadata.creation_timestamp,
            "nextRun": None if spec.suspend else status.next_schedule_time,
            "firstReport": first.metadata.name if first else None,
            "lastReport": last_report,
            "active": active,
            "runs": runs,
        }
    )


def _runs(schedule: ResearchSchedule, own: _Statuses | None) -> list[Run]:
    """The status remembers runs whose tasks are gone, and the tasks those that the status leaves out."""
    runs = {
        it.task: Run(**dict(it), exists=None if own is None else it.task in own)
        for it in schedule.status.past_runs or []
    }
    for name, it in (own or {}).items():
        if it.phase and it.phase.finished and (time := it.completion_time):
            runs[name] = Run(
                task=name, time=time, phase=it.phase, reason=it.reason, changes=it.changes, exists=True
            )
    return sorted(runs.values(), key=lambda run: (run.time, run.task), reverse=True)


def _problems(schedule: ResearchSchedule, own: _Statuses, runs: Sequence[Run]) -> Iterator[str]:
    yield from (it.message or it.reason for it in schedule.status.conditions if it.status == "False")
    for name, status in own.items():
        if status.phase is Phase.AWAITING_APPROVAL:
            yield f"The run {name} waits for its plan to be approved."
        elif status.phase is Phase.SUSPENDED:
            yield f"The run {name} is suspended."
        elif (stall := status.stall) and not status.finished:
            yield f"The run {name} cannot go on: {stall.message or stall.reason}"
    if runs and (last := runs[0]).phase is Phase.FAILED:
        why = own.get(last.task, TaskStatus()).message or last.reason
        yield f"The last run failed: {why}" if why else "The last run failed."


def _question(schedule: ResearchSchedule, own: _Statuses, first: ResearchTask | None) -> str:
    known = (
        schedule.spec.task_template.spec.prompt,
        *(status.question for status in own.values()),
        first.question if first else None,
        schedule.metadata.annotations.get(QUESTION_ANNOTATION),
    )
    return next(filter(None, known), schedule.metadata.name)
