"""The status that a plan leads to, and the Events that its change deserves. Pure."""

from collections.abc import Sequence
from datetime import datetime

from research_core.api.schedule import ScheduleStatus
from research_core.api.status import Condition
from research_operator.conditions import next_condition, truth_of
from research_operator.schedule.plan import ScheduleDecision
from research_operator.schedule.reasons import Finding, Reason
from research_operator.schedule.runs import Run

_READY = "Ready"
_SOURCES_VALID = "SourcesValid"
"""Present only as False."""


def ready_condition(old: ScheduleStatus, finding: Finding, *, generation: int, now: datetime) -> Condition:
    return _condition(_READY, old, finding, generation, now)


def _condition(name: str, old: ScheduleStatus, finding: Finding, generation: int, now: datetime) -> Condition:
    truth = truth_of(not finding.warning)
    return next_condition(
        old.conditions, name, truth, finding.reason, finding.message, generation=generation, now=now
    )


def next_status(
    old: ScheduleStatus, plan: ScheduleDecision, runs: Sequence[Run], *, generation: int, now: datetime
) -> ScheduleStatus:
    conditions = [ready_condition(old, plan.ready, generation=generation, now=now)]
    if plan.warnings:
        finding = Finding(Reason.SOURCE_WARNING, " ".join(plan.warnings))
        conditions.append(_condition(_SOURCES_VALID, old, finding, generation, now))
    successes = [old.last_successful_time, *(run.completed_at for run in runs if run.successful)]
    status = ScheduleStatus(
        active=sorted(run.name for run in runs if run.active),
        last_schedule_time=plan.last_time,
        last_successful_time=max(filter(None, successes), default=None),
        next_schedule_time=plan.next_time,
        conditions=conditions,
        observed_generation=generation,
    )
    return status.model_copy(update=_of_a_watch(old, plan))


def _of_a_watch(old: ScheduleStatus, plan: ScheduleDecision) -> dict[str, object]:
    if plan.ready.reason is Reason.INVALID_SPEC:  # nothing was decided, so nothing is forgotten
        return {field: getattr(old, field) for field in ("last_report", "past_runs", "unrefreshable")}
    if plan.chain is None:
        return {}
    return {
        "last_report": plan.chain.last_report,
        "past_runs": list(plan.past_runs) or None,
        "unrefreshable": list(plan.chain.unrefreshable) or None,
    }


def new_findings(old: ScheduleStatus, plan: ScheduleDecision) -> list[Finding]:
    before, warned = _find(old, _READY), _find(old, _SOURCES_VALID)
    new_warnings = [
        Finding(Reason.SOURCE_WARNING, it) for it in plan.warnings if not warned or it not in warned.message
    ]
    new_trouble = plan.ready.warning and (before is None or before.reason != plan.ready.reason)
    return [
        finding
        for finding in (plan.ready if new_trouble else None, plan.passed_over, *new_warnings)
        if finding
    ]


def _find(status: ScheduleStatus, name: str) -> Condition | None:
    return next((condition for condition in status.conditions if condition.type == name), None)
