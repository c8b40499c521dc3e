"""Record what a status write changed: in Events, in the log and in metrics."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import get_args

from research_core.api.evidence import Verdict
from research_core.api.reasons import Reason
from research_core.api.status import PLAN_ACCEPTED, Phase, TaskStatus, Usage
from research_core.api.task import ResearchTask
from research_core.kube.client import Kube
from research_core.text import one_line
from research_operator.events import Event, post_event
from research_operator.runtime import metrics
from research_operator.task.status import BUDGET_ACCEPTED

_WARNINGS = {Reason.RESTARTING, Reason.DATABASE_UNAVAILABLE}
_TOO_ORDINARY = {Reason.STARTING, Reason.STOPPING, Reason.WAITING, Reason.AWAITING_DOCUMENTS}
_MOST_UNREAD = 10


def between(old: TaskStatus, new: TaskStatus) -> Iterator[Event]:
    if old.thread_id and new.thread_id != old.thread_id:
        found = "It goes on from" if new.progress else "It starts again, as this namespace has no work in"
        yield Event(
            "Restored", f"The task has a new UID. {found} the thread {old.thread_id}.", not new.progress
        )
    if new.attempts > old.attempts:
        yield Event(Reason.STARTING, f"Made the pod {new.pod_name} for attempt {new.attempts}.")
    for name in (BUDGET_ACCEPTED, PLAN_ACCEPTED):
        if (edit := new.condition(name)) and not old.condition(name):
            yield Event(edit.reason, edit.message, warning=True)
    yield from _about_sources(old, new)
    changed = new.reason != old.reason or new.crashes != old.crashes
    after_a_wait = (old.reason, new.reason) == (Reason.WAITING, Reason.RUNNING)
    if new.reason and changed and new.reason not in _TOO_ORDINARY and not after_a_wait:
        stalled = (condition := new.condition("Stalled")) is not None and condition.status == "True"
        yield Event(new.reason, new.message or "", warning=stalled or new.reason in _WARNINGS)


def _about_sources(old: TaskStatus, new: TaskStatus) -> Iterator[Event]:
    for warning in new.warnings or []:
        if warning not in (old.warnings or []):
            yield Event("SourceWarning", warning, warning=True)
    unread = [it for it in new.unread or [] if it not in (old.unread or [])]
    for it in unread[:_MOST_UNREAD]:
        yield Event("SourceUnread", f"{one_line(it.source)}: {it.why}", warning=True)
    if rest := unread[_MOST_UNREAD:]:
        yield Event("SourceUnread", f"status.unread lists {len(rest)} more.", warning=True)


async def record(kube: Kube, task: ResearchTask, new: TaskStatus, now: datetime) -> None:
    """Call once `new` has been written over the task's status."""
    if not task.is_probe:
        _count(task, new)
    for event in between(task.status, new):
        await post_event(kube, task.metadata, event, now)


def _count(task: ResearchTask, new: TaskStatus) -> None:
    owner = (task.metadata.namespace, task.spec.profile)
    before, after = task.status.usage or Usage(), new.usage or Usage()
    if after != before:
        metrics.TOKENS.labels(*owner, "input").inc(max(after.input_tokens - before.input_tokens, 0))
        metrics.TOKENS.labels(*owner, "output").inc(max(after.output_tokens - before.output_tokens, 0))
        metrics.COST.labels(*owner).inc(max(float(Decimal(after.cost) - Decimal(before.cost)), 0))
    if new.completion_time and not task.status.completion_time:
        phase = new.phase or Phase.FAILED
        metrics.FINISHED.labels(*owner, phase, new.reason).inc()
        if new.start_time:
            metrics.DURATION.labels(phase).observe((new.completion_time - new.start_time).total_seconds())
        for verdict, claims in (new.citations.wire() if new.citations else {}).items():
            if verdict in get_args(Verdict):
                metrics.CLAIMS.labels(*owner, verdict).inc(claims)
