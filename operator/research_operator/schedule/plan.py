"""What a schedule should do now. Pure: no API call, and no clock but the one passed in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from research_core.api.schedule import ResearchSchedule, ScheduleSpec
from research_core.api.status import Phase
from research_operator.schedule.reasons import Finding, Reason
from research_operator.schedule.runs import Run
from research_operator.schedule.timetable import Timetable, TimetableError


@dataclass(frozen=True)
class ScheduleDecision:
    ready: Finding
    last_time: datetime | None
    """The last time for which a run is known to have been made."""
    next_time: datetime | None = None
    start: datetime | None = None
    """Make the run for this time."""
    replaced: Sequence[Run] = ()
    """Delete these first."""
    passed_over: Finding | None = None
    """Why a time that has just come starts nothing."""
    warnings: Sequence[str] = ()
    """About the template's domain rules. They stop no run."""


def plan(schedule: ResearchSchedule, runs: Sequence[Run], now: datetime) -> ScheduleDecision:
    spec, status = schedule.spec, schedule.status
    # Status remembers a run whose task is deleted, and a task one whose status write was lost.
    made = [run.scheduled_at for run in runs if run.scheduled_at and run.scheduled_at <= now]
    last = max(filter(None, [status.last_schedule_time, *made]), default=None)
    try:
        timetable = Timetable(spec.schedule, spec.time_zone)
        next_time = timetable.after(max(now, last or now))  # `last` is ahead if the clock was set back
    except TimetableError as error:
        return ScheduleDecision(error.finding, last)
    if spec.suspend:
        return ScheduleDecision(Finding(Reason.SUSPENDED, "No run starts until spec.suspend is false."), last)

    idle = ScheduleDecision(Finding(Reason.SCHEDULED, "Runs start at their times."), last, next_time)
    due = timetable.latest(after=last or schedule.metadata.creation_timestamp or now, until=now)
    if due is None:
        return idle

    active = [run for run in runs if run.active]
    if obstacle := _obstacle(spec, due, active, now):
        announced = status.next_schedule_time is not None and due < status.next_schedule_time
        return replace(idle, passed_over=None if announced else obstacle)
    return replace(idle, start=due, replaced=active if spec.concurrency_policy == "Replace" else ())


def _obstacle(spec: ScheduleSpec, due: datetime, active: Sequence[Run], now: datetime) -> Finding | None:
    run = f"The run for {due:%Y-%m-%d %H:%M} UTC"
    deadline = spec.starting_deadline_seconds
    if deadline is not None and int((now - due).total_seconds()) > deadline:
        return Finding(Reason.RUN_MISSED, f"{run} could not start within startingDeadlineSeconds.")
    if active and spec.concurrency_policy == "Forbid":
        return Finding(Reason.RUN_POSTPONED, f"{run} waits for {active[0].name} to finish.")
    return None


def surplus(spec: ScheduleSpec, runs: Sequence[Run]) -> list[Run]:
    """The finished runs beyond the history limits, which keep those that finished last."""
    newest_first = sorted(
        (run for run in runs if not run.deleting),
        key=lambda run: (run.completed_at.timestamp() if run.completed_at else 0, run.name),
        reverse=True,
    )
    successful = [run for run in newest_first if run.successful]
    failed = [run for run in newest_first if run.phase is Phase.FAILED]
    return successful[spec.successful_tasks_history_limit :] + failed[spec.failed_tasks_history_limit :]
