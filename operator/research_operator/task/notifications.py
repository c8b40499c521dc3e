"""Messages to a profile's webhook. One is recorded with the phase that it announces, so none can be lost."""

import json
from datetime import UTC, datetime, timedelta

from research_core.api.changes import Changes
from research_core.api.settings import Settings
from research_core.api.status import Notification, Phase
from research_core.api.task import ResearchTask
from research_core.kube.schedules import WATCH_ANNOTATION
from research_core.store.outbox import Message
from research_operator.task import slack

GIVE_UP_AFTER = timedelta(days=1)

_FAR_OFF = datetime(9000, 1, 1, tzinfo=UTC)
_TYPES = {
    Phase.AWAITING_APPROVAL: "researchtask.awaiting_approval",
    Phase.SUCCEEDED: "researchtask.succeeded",
    Phase.PARTIAL: "researchtask.partial",
    Phase.FAILED: "researchtask.failed",
}
_RESULT_FIELDS = ("reason", "message", "usage", "citations", "changes", "report")


def announce(
    task: ResearchTask, phase: Phase, now: datetime, changes: Changes | None = None, *, attempt: int = 1
) -> list[Notification] | None:
    """The task's messages, with one for the phase that it enters unless that has been announced."""
    earlier, identifier = task.status.notifications or [], f"msg_{task.metadata.uid}_{phase.lower()}"
    # A new plan takes a new runner. Resuming a task that awaits approval does not, and so sends nothing.
    if phase is Phase.AWAITING_APPROVAL and attempt > 1:
        identifier += f"_{attempt}"
    if phase not in _TYPES or any(it.id == identifier for it in earlier) or _is_routine(task, phase, changes):
        return task.status.notifications
    return [*earlier, Notification(id=identifier, phase=phase, time=now.replace(microsecond=0))]


def _is_routine(task: ResearchTask, phase: Phase, changes: Changes | None) -> bool:
    """A watch's refresh that went well and found nothing to tell."""
    # A reissue has the annotation too.
    is_of_a_watch = task.spec.is_refresh and WATCH_ANNOTATION in task.metadata.annotations
    return is_of_a_watch and phase is Phase.SUCCEEDED and changes is not None and not changes.is_news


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
    """In the form of Standard Webhooks."""
    status, metadata = task.status.wire(), task.metadata
    fields = _RESULT_FIELDS if notification.phase.finished else ("plan",)
    data = {"namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid}
    data |= {"phase": notification.phase} | {name: status[name] for name in fields if name in status}
    message = {"type": _TYPES[notification.phase], "timestamp": notification.wire()["time"], "data": data}
    return json.dumps(message).encode()


def format_for(task: ResearchTask, settings: Settings) -> str:
    profile = settings.profiles.get(task.spec.profile)
    return profile.notify.format if profile and profile.notify else "standard"


def format_of(message: Message) -> str:
    """The admin may have changed the profile's since the message was saved."""
    return "slack" if "text" in json.loads(message.payload) else "standard"


def messages(task: ResearchTask, settings: Settings, changes: Changes | None = None) -> list[Message]:
    def written(notification: Notification) -> bytes:
        if format_for(task, settings) == "slack":
            return slack.payload(task, notification.phase, changes, settings.gateway_url)
        return payload(task, notification)

    return [
        Message(
            task_uid=task.metadata.uid,
            profile=task.spec.profile,
            payload=written(notification).decode(),
            notification=notification,
        )
        for notification in task.status.notifications or []
    ]
