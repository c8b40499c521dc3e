"""The status that a plan calls for, and its one conditional write."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from research_core import domains
from research_core.api.base import API_VERSION
from research_core.api.reasons import Reason
from research_core.api.status import (
    PLAN_ACCEPTED,
    QUESTION_LENGTH,
    RECONCILED,
    HistoryRef,
    Phase,
    TaskStatus,
)
from research_core.api.task import Metadata
from research_core.kube.client import TASKS, ApiError
from research_core.redaction import redact
from research_core.text import clean, one_line
from research_operator.conditions import Truth, next_condition, truth_of
from research_operator.context import Context
from research_operator.task import edits, notifications, profiles
from research_operator.task.observed import Observed
from research_operator.task.plan import Decision
from research_operator.task.states import TaskState

BUDGET_ACCEPTED = "BudgetAccepted"

RESTING = (Phase.SUSPENDED, Phase.AWAITING_APPROVAL)


def build(seen: Observed, plan: Decision, history: HistoryRef | None, now: datetime) -> TaskStatus:
    old, thread, state = seen.task.status, seen.thread, plan.state
    changes: dict[str, Any] = {
        # A restored task's old thread must stay on record until it is copied.
        "thread_id": old.thread_id if seen.was_restored and not thread else seen.task.metadata.uid,
        "question": _question(seen),
        "checks": seen.checks,
        "warnings": _warnings(seen),
        "attempts": seen.attempts,
        # A resting task may still see a pod that is past its grace period.
        "pod_name": seen.runner.name if seen.runner and state.phase not in RESTING else None,
        "budget": profiles.budget(seen),
        "crashes": plan.crashes or old.crashes,
        "history": history or old.history,
        "start_time": old.start_time or (seen.pods[0].created if seen.pods else None),
    }
    if thread:
        usage = thread.final_usage if state.phase.finished else thread.usage
        changes |= {"progress": thread.progress, "usage": usage, "plan": thread.plan.questions}
        changes |= {"assumptions": thread.plan.assumptions, "outline": edits.outline(thread)}
        changes["unread"] = thread.unread or None
    if seen.outcome:
        changes |= {"report": seen.outcome.report, "citations": seen.outcome.citations}
        changes["changes"] = seen.outcome.changes and seen.outcome.changes.counts
    if state.phase.finished:
        changes["completion_time"] = now.replace(microsecond=0)
    profile = profiles.profile(seen)
    if state.phase is not old.phase and profile and profile.notify and not seen.task.is_probe:
        found = seen.outcome.changes if seen.outcome else None
        changes["notifications"] = notifications.announce(
            seen.task, state.phase, now, found, attempt=seen.attempts
        )
    refused = _refused_edits(seen)
    return in_state(old.model_copy(update=changes), state, seen.task.metadata.generation, now, refused)


def _question(seen: Observed) -> str | None:
    prompt = seen.task.spec.prompt or (seen.thread and seen.thread.brief.get("prompt"))
    return clean(prompt)[:QUESTION_LENGTH] if prompt else seen.task.status.question


def _warnings(seen: Observed) -> list[str] | None:
    if seen.reachable_since is None and seen.task.status.warnings:  # Postgres is away, which changes nothing
        return seen.task.status.warnings
    found = [*domains.warnings(seen.sources), *(seen.thread.warnings if seen.thread else [])]
    return list(dict.fromkeys(found)) or None


def _refused_edits(seen: Observed) -> dict[str, edits.Refusal]:
    """By the condition that tells of each."""
    refused = {}
    if (cause := profiles.budget_refusal(seen)) and profiles.budget(seen) and not profiles.unpriced(seen):
        advice = f"The edit is ignored, and status.budget stays in force: {cause}"
        refused[BUDGET_ACCEPTED] = edits.Refusal(Reason.BUDGET_REFUSED, advice)
    if refusal := edits.refusal(seen):
        refused[PLAN_ACCEPTED] = refusal
    return refused


def in_state(
    old: TaskStatus,
    state: TaskState,
    generation: int,
    now: datetime,
    refused: Mapping[str, edits.Refusal] | None = None,
) -> TaskStatus:
    message = one_line(redact(state.message), 1200)
    facts = [(name, truth, state.reason, message) for name, truth in _facts(state).items()]
    facts += [(name, "False", it.reason, redact(it.message)) for name, it in (refused or {}).items()]
    conditions = []
    for name, truth, reason, text in facts:
        # One copy of the message is enough on conditions that do not hold.
        shown = text if truth == "True" or name in ("Ready", BUDGET_ACCEPTED, PLAN_ACCEPTED) else ""
        conditions.append(
            next_condition(old.conditions, name, truth, reason, shown, generation=generation, now=now)
        )
    summary = {"phase": state.phase, "reason": state.reason, "message": message}
    return old.model_copy(update=summary | {"conditions": conditions, "observed_generation": generation})


def acknowledging(old: TaskStatus, generation: int) -> TaskStatus:
    """A finished task's status after an edit of its spec, which changes nothing else."""
    conditions = [it.model_copy(update={"observed_generation": generation}) for it in old.conditions]
    return old.model_copy(update={"conditions": conditions, "observed_generation": generation})


def failing(old: TaskStatus, state: TaskState, generation: int, now: datetime) -> TaskStatus:
    """The status after a failed reconcile. A finished task's reason is final, so a condition tells of it."""
    if state.phase.finished:
        return with_condition(old, RECONCILED, "False", state.reason, state.message, now)
    # The latest spec has not been acted on.
    new = in_state(old, state, generation if old.observed_generation < 0 else old.observed_generation, now)
    refused = [it for it in old.conditions if it.type in (BUDGET_ACCEPTED, PLAN_ACCEPTED)]
    return new.model_copy(update={"conditions": new.conditions + refused})


def with_condition(
    old: TaskStatus, name: str, truth: Truth, reason: str, message: str, now: datetime
) -> TaskStatus:
    before, message = old.condition(name), one_line(redact(message), 1200)
    condition = next_condition(
        old.conditions, name, truth, reason, message, generation=old.observed_generation, now=now
    )
    conditions = [condition if it is before else it for it in old.conditions]
    return old.model_copy(update={"conditions": conditions if before else [*conditions, condition]})


def recovered(old: TaskStatus) -> TaskStatus:
    return old.model_copy(update={"conditions": [it for it in old.conditions if it.type != RECONCILED]})


async def write(context: Context, task: Metadata, status: TaskStatus) -> bool:
    """False if the task has changed or gone since it was read; the cache then has its latest version."""
    metadata = {"name": task.name, "namespace": task.namespace, "resourceVersion": task.resource_version}
    body = {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": metadata, "status": status.wire()}
    context.lease.require()
    try:
        request = context.kube.replace(TASKS, body, "status")
        if status.phase is Phase.RUNNING and status.reason == Reason.RUNNING:
            await context.tasks.put_quietly(task.uid, request)  # progress calls for no further reconcile
        else:
            context.tasks.put(await request)
    except ApiError as error:
        if error.status not in (404, 409):
            raise
        live = await context.kube.get(TASKS, task.namespace, task.name)
        if live and live["metadata"]["uid"] == task.uid:
            context.tasks.put(live)
        else:
            context.tasks.remove(task.uid)
        return False
    return True


def _facts(state: TaskState) -> dict[str, Truth]:
    complete, failed = state.phase in (Phase.SUCCEEDED, Phase.PARTIAL), state.phase is Phase.FAILED
    at_rest = state.phase.finished or state.stalled or state.phase in RESTING
    facts: dict[str, Truth] = {
        "Ready": "Unknown" if state.reason is Reason.DATABASE_UNAVAILABLE else truth_of(complete),
        "Reconciling": truth_of(not at_rest),
        "Stalled": truth_of(state.stalled or failed),
    }
    if state.phase.finished:
        facts["Complete" if complete else "Failed"] = "True"
    return facts
