"""What a schedule should do now. Pure: no API call, and no clock but the one passed in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from research_core.api.schedule import PastRun, ResearchSchedule, ScheduleSpec
from research_core.api.status import Phase
from research_core.kube.chain import SOURCE_FAILURES, Chain
from research_operator.schedule.past_runs import past_runs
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
    chain: Chain | None = None
    """For a watch, what its next run goes on from."""
    past_runs: Sequence[PastRun] = ()


def plan(
    schedule: ResearchSchedule, runs: Sequence[Run], now: datetime, chain: Chain | None = None
) -> ScheduleDecision:
    """Only a watch has a `chain`."""
    decided = _by_the_clock(schedule, runs, now, chain)
    if chain is None:
        return decided
    past = past_runs(schedule.status, runs, chain.last_report)
    decided = replace(decided, chain=chain, past_runs=past)
    if chain.problem and decided.ready.reason is Reason.SCHEDULED:
        decided = replace(decided, ready=Finding(Reason.NOTHING_TO_REFRESH, chain.problem))
        # One run is let fail, since its message is how those who rely on the watch learn of this.
        if past and past[-1].reason in SOURCE_FAILURES:
            return replace(decided, start=None, replaced=(), passed_over=None)
    return decided


def _by_the_clock(
    schedule: ResearchSchedule, runs: Sequence[Run], now: datetime, chain: Chain | None
) -> ScheduleDecision:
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
    replaced = [run for run in active if spec.concurrency_policy == "Replace" and not run.reissue_of]
    # Two runs of a watch at once would refresh the same report, and tell of each change twice.
    may_overlap = chain is None and spec.concurrency_policy != "Forbid"
    unfinished = [] if may_overlap else [*(run.name for run in active), *(chain.unfinished if chain else ())]
    awaited = [name for name in unfinished if name not in {run.name for run in replaced}]
    if obstacle := _obstacle(spec, due, awaited, now):
        announced = status.next_schedule_time is not None and due < status.next_schedule_time
        return replace(idle, passed_over=None if announced else obstacle)
    return replace(idle, start=due, replaced=replaced)


def _obstacle(spec: ScheduleSpec, due: datetime, awaited: Sequence[str], now: datetime) -> Finding | None:
    run = f"The run for {due:%Y-%m-%d %H:%M} UTC"
    deadline = spec.starting_deadline_seconds
    if deadline is not None and int((now - due).total_seconds()) > deadline:
        return Finding(Reason.RUN_MISSED, f"{run} could not start within startingDeadlineSeconds.")
    if awaited:
        return Finding(Reason.RUN_POSTPONED, f"{run} waits for {awaited[0]} to finish.")
    return None


def surplus(spec: ScheduleSpec, runs: Sequence[Run], needed: Collection[str] = ()) -> list[Run]:
    """The finished runs beyond the history limits, which keep those that finished last.

    A watch keeps what is `needed` whatever the limit, and then the runs that have most to tell.
    """
    newest_first = sorted(
        (run for run in runs if not run.deleting),
        key=lambda run: (run.completed_at.timestamp() if run.completed_at else 0, run.name),
        reverse=True,
    )
    reports = _with_reissues([run for run in newest_first if run.successful])
    if spec.report == "Changes":
        reports.sort(key=lambda versions: max(map(_interest, versions)), reverse=True)
    reports.sort(key=lambda versions: any(run.name in needed for run in versions), reverse=True)
    beyond = [
        run
        for versions in reports[spec.successful_tasks_history_limit :]
        if not any(run.name in needed for run in versions)
        for run in versions
    ]
    failed = [run for run in newest_first if run.phase is Phase.FAILED]
    return beyond + [run for run in failed[spec.failed_tasks_history_limit :] if run.name not in needed]


def _with_reissues(runs: Sequence[Run]) -> list[list[Run]]:
    """A report and its reissues take one place, so that a retraction pushes no report out."""
    by_name = {run.name: run for run in runs}
    versions: dict[str, list[Run]] = {name: [] for name in by_name}
    for run in runs:
        lineage = [run.name]
        while (source := by_name[lineage[-1]].reissue_of) in by_name and source not in lineage:
            lineage.append(str(source))
        versions[lineage[-1]].append(run)
    return [found for found in versions.values() if found]


def _interest(run: Run) -> int:
    if run.changes is None or run.changes.altered:  # a first report is all new
        return 2
    return 1 if run.changes.unchecked else 0
