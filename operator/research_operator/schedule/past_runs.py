"""The finished runs that a watch lists in its status. Pure."""

from collections.abc import Sequence

from research_core.api.schedule import PastRun, ScheduleStatus
from research_core.api.status import Phase
from research_operator.schedule.runs import Run

MOST_PAST_RUNS = 50


def past_runs(old: ScheduleStatus, runs: Sequence[Run], last_report: str | None) -> list[PastRun]:
    """Add the runs that have finished to those listed, whose tasks may be gone."""
    listed = old.past_runs or []
    known = {(it.task, it.time) for it in listed}
    is_full = sum(map(_is_eventful, listed)) >= MOST_PAST_RUNS

    def is_new(run: PastRun) -> bool:
        """Times are in whole seconds, so a run that has left the list must not come back in a tie."""
        if (run.task, run.time) in known:
            return False
        if _is_eventful(run):
            return not is_full or run.time > listed[0].time
        return not listed or run.time > listed[-1].time or old.last_report != run.task == last_report

    finished = [
        PastRun(task=run.name, time=run.completed_at, phase=run.phase, reason=run.reason, changes=run.changes)
        for run in runs
        if run.phase.finished and run.completed_at
    ]
    new = sorted(filter(is_new, finished), key=lambda it: (it.task == last_report, it.task))
    ordered = sorted([*listed, *new], key=lambda it: it.time)
    eventful = list(filter(_is_eventful, ordered))[-MOST_PAST_RUNS:]
    return eventful + [it for it in ordered[-1:] if not _is_eventful(it)]


def _is_eventful(run: PastRun) -> bool:
    return run.phase is not Phase.SUCCEEDED or run.changes is None or run.changes.altered > 0
