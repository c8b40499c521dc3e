"""Edits of the plan, outline, words and sources, which count until the research starts.

A runner reads its brief once, as it starts. So the transaction that stores an edit also raises the epoch:
a runner that has the old brief then stops at its next heartbeat, before it can see an approval that came
with the edit. Its successor makes a plan entry that names the edit which it answers.
"""

from typing import Any, NamedTuple

from research_core.api.inheritance import inherit
from research_core.api.launch import Exit
from research_core.api.reasons import Reason
from research_core.api.status import PLAN_ACCEPTED
from research_core.api.task import PLANNING_FIELDS, PlanEdit, TaskSpec
from research_core.store.progress import Thread
from research_core.text import clean_json, one_line
from research_operator.task.observed import Observed


class Refusal(NamedTuple):
    reason: Reason
    message: str


_TOO_LATE = Refusal(
    Reason.EDIT_TOO_LATE,
    "The edit is ignored, because the research had started. "
    "Create a new task with it; its spec.from can start it from this one.",
)
_UNANSWERED = Refusal(
    Reason.EDIT_UNANSWERED,
    "The edit was not used, and the plan stays: the runner stopped without answering it. "
    "Check that the runner's image is of the operator's release, and edit the plan again.",
)


def brief(thread: Thread, spec: TaskSpec) -> dict[str, Any]:
    """The brief that the spec asks for now."""
    wanted: dict[str, Any] = clean_json(inherit(thread.source_brief, spec))
    return wanted


def to_store(seen: Observed) -> bool:
    """The spec has an edit that came in time, and Postgres does not have it yet."""
    return _differs(seen) and not _researching(seen)


def needs_runner(seen: Observed) -> bool:
    """The latest plan does not answer spec.plan, and no runner has yet failed to make one that does."""
    return _unanswered(seen) and not _gave_up(seen)


def refusal(seen: Observed) -> Refusal | None:
    """Why the edit in the spec is not in force, if it never will be."""
    if seen.thread is None:  # Postgres may be away, which changes nothing
        old = seen.task.status.condition(PLAN_ACCEPTED)
        return Refusal(Reason(old.reason), old.message) if old and old.reason in set(Reason) else None
    if _differs(seen):
        return _TOO_LATE if _researching(seen) else None
    if _unanswered(seen):
        return _UNANSWERED if _gave_up(seen) else None
    if cause := seen.thread.plan.refusal:
        return Refusal(
            Reason.EDIT_REFUSED, f"The edit was not used, and the plan stays: {cause.rstrip('.')}."
        )
    return None


def outline(thread: Thread) -> list[str] | None:
    """The user's own headings win over those that the model proposed."""
    return [one_line(heading) for heading in thread.brief.get("outline", [])] or thread.plan.outline


def _differs(seen: Observed) -> bool:
    if seen.thread is None:
        return False
    wanted, stored = brief(seen.thread, seen.task.spec), seen.thread.brief
    return any(wanted.get(field) != stored.get(field) for field in PLANNING_FIELDS)


def _researching(seen: Observed) -> bool:
    return bool(seen.thread and seen.thread.progress and seen.thread.progress.past_planning)


def _unanswered(seen: Observed) -> bool:
    thread = seen.thread
    return thread is not None and thread.plan.edit != PlanEdit.model_validate(thread.brief.get("plan", {}))


def _gave_up(seen: Observed) -> bool:
    """A runner that had this brief stopped for approval by itself. Another would do the same, for ever."""
    thread, runner = seen.thread, seen.runner
    if not thread or thread.stage != "approval" or thread.holder_epoch < thread.spec.epoch:
        return False
    if runner and runner.exit_code == Exit.STOPPED and not (runner.deadline or runner.disrupted):
        return True
    recorded = seen.task.status.condition(PLAN_ACCEPTED)  # its pod is removed, so the status remembers
    return recorded is not None and recorded.reason == Reason.EDIT_UNANSWERED
