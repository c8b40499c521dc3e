"""Standard Webhooks messages. One is recorded with the phase that it announces, so none can be lost."""

import json
from datetime import UTC, datetime, timedelta

from research_core.api.status import Notification, Phase
from research_core.api.task import ResearchTask
from research_core.store.outbox import Message

GIVE_UP_AFTER = timedelta(days=1)

_FAR_OFF = datetime(9000, 1, 1, tzinfo=UTC)
_TYPES = {
    Phase.AWAITING_APPROVAL: "researchtask.awaiting_approval",
    Phase.SUCCEEDED: "researchtask.succeeded",
    Phase.PARTIAL: "researchtask.partial",
    Phase.FAILED: "researchtask.failed",
}
_RESULT_FIELDS = ("reason", "message", "usage", "citations", "report")


def announce(task: ResearchTask, phase: Phase, now: datetime) -> list[Notification] | None:
    earlier = task.status.notifications or []
    if phase not in _TYPES or any(it.phase is phase for it in earlier):
        return task.status.notifications
    identifier = f"msg_{task.metadata.uid}_{phase.lower()}"
    return [*earlier, Notification(id=identifier, phase=phase, time=now.replace(microsecond=0))]


def due(notification: Notification) -> datetime:
    """It takes any values, since a status can be forged and the outbox serves every namespace."""
    if notification.last_try_time is None:
        return notification.time
    return min(notification.last_try_time, _FAR_OFF) + timedelta(
        seconds=min(2 ** min(notification.tries, 10), 900)
    )


def after_try(notification: Notification, problem: str | None, now: datetime) -> Notification:
    hopeless = now - GIVE_UP_AFTER >= notification.time
    state = "Delivered" if problem is None else "Failed" if hopeless else "Pending"
    changes = {"state": state, "tries": notification.tries + 1, "last_try_time": now, "message": problem}
    return notification.model_copy(update=changes)


def payload(task: ResearchTask, notification: Notification) -> bytes:
    """The same on every try."""
    status, metadata = task.status.wire(), task.metadata
    fields = _RESULT_FIELDS if notification.phase.finished else ("plan",)
    data = {"namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid}
    data |= {"phase": notification.phase} | {name: status[name] for name in fields if name in status}
    message = {"type": _TYPES[notification.phase], "timestamp": notification.wire()["time"], "data": data}
    return json.dumps(message).encode()


def messages(task: ResearchTask) -> list[Message]:
    return [
        Message(
            task_uid=task.metadata.uid,
            profile=task.spec.profile,
            payload=payload(task, notification).decode(),
            notification=notification,
        )
        for notification in task.status.notifications or []
    ]
