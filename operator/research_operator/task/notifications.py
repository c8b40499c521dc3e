"""Standard Webhooks messages. One is recorded with the phase that it announces, so none can be lost."""

import asyncio
import base64
import binascii
import hmac
import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import aiohttp

from research_core.api.profile import NotifySettings
from research_core.api.settings import Settings
from research_core.api.status import Notification, Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import SECRETS, ApiError, Kube
from research_operator.runtime import metrics

log = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=1)

_TYPES = {
    Phase.AWAITING_APPROVAL: "researchtask.awaiting_approval",
    Phase.SUCCEEDED: "researchtask.succeeded",
    Phase.PARTIAL: "researchtask.partial",
    Phase.FAILED: "researchtask.failed",
}
_RESULT_FIELDS = ("reason", "message", "usage", "citations", "report")


class Undelivered(Exception):
    """Its text goes into a tenant's status, so it never quotes the URL or the answer."""


def announce(task: ResearchTask, phase: Phase, now: datetime) -> list[Notification] | None:
    earlier = task.status.notifications or []
    if phase not in _TYPES or any(it.phase is phase for it in earlier):
        return task.status.notifications
    identifier = f"msg_{task.metadata.uid}_{phase.lower()}"
    return [*earlier, Notification(id=identifier, phase=phase, time=now.replace(microsecond=0))]


def due(notification: Notification) -> datetime:
    if notification.last_try_time is None:
        return notification.time
    return notification.last_try_time + timedelta(seconds=min(1 << notification.tries, 900))


def after_try(notification: Notification, problem: str | None, now: datetime) -> Notification:
    hopeless = now >= notification.time + GIVE_UP_AFTER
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


class Notifier:
    """Posts in the background, since a slow receiver must not hold up reconciling."""

    def __init__(
        self, kube: Kube, session: aiohttp.ClientSession, settings: Settings, wake: Callable[[str], None]
    ) -> None:
        self._kube, self._session, self._settings, self._wake = kube, session, settings, wake
        self._posts: dict[str, asyncio.Task[Notification]] = {}
        self._turns: dict[str, asyncio.Semaphore] = {}

    def results(self, task: ResearchTask) -> ResearchTask:
        """The task, with the outcome of a post that has ended in its status."""
        post = self._posts.get(task.metadata.uid)
        if post is None or not post.done():
            return task
        result = post.result()
        updated = [result if it.id == result.id else it for it in task.status.notifications or []]
        return task.model_copy(update={"status": task.status.model_copy(update={"notifications": updated})})

    def deliver(self, task: ResearchTask, now: datetime) -> datetime | None:
        """Post the oldest pending message if it is due, or say when it is. The status must be written."""
        uid, recorded = task.metadata.uid, task.status.notifications or []
        if post := self._posts.get(uid):
            if not post.done() or (recorded and post.result() not in recorded):
                return None
            del self._posts[uid]
        if (pending := next((it for it in recorded if it.state == "Pending"), None)) is None:
            return None
        if now < due(pending):
            return due(pending)
        self._posts[uid] = asyncio.create_task(self._try(task, pending))
        self._posts[uid].add_done_callback(lambda _: self._wake(uid))
        return None

    def forget(self, uid: str) -> None:
        if post := self._posts.get(uid):
            post.add_done_callback(lambda _: self._posts.pop(uid, None))

    async def _try(self, task: ResearchTask, notification: Notification) -> Notification:
        profile, problem = self._settings.profiles.get(task.spec.profile), None
        if profile is None or profile.notify is None:
            return notification.model_copy(
                update={"state": "Failed", "message": "The profile has no notify."}
            )
        try:
            async with self._turns.setdefault(task.spec.profile, asyncio.Semaphore(8)):
                await self._post(profile.notify, notification.id, payload(task, notification))
        except Undelivered as error:
            problem = str(error)
            log.warning("The webhook was not delivered. %s", problem)
        metrics.NOTIFICATIONS.labels("failed" if problem else "delivered").inc()
        return after_try(notification, problem, datetime.now(UTC))

    async def _post(self, notify: NotifySettings, identifier: str, body: bytes) -> None:
        key, timestamp = await self._key(notify), int(datetime.now(UTC).timestamp())
        signature = hmac.digest(key, f"{identifier}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": identifier,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            async with self._session.post(
                notify.url, data=body, headers=headers, allow_redirects=False
            ) as reply:
                if not 200 <= reply.status < 300:
                    raise Undelivered(f"The receiver answered {reply.status}.")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Undelivered(f"The receiver could not be reached ({type(error).__name__}).") from error

    async def _key(self, notify: NotifySettings) -> bytes:
        name, key = notify.signing_secret.name, notify.signing_secret.key
        try:
            secret = await self._kube.get(SECRETS, self._settings.namespace, name) or {}
            text = base64.b64decode(secret["data"][key]).strip().removeprefix(b"whsec_")
            return base64.b64decode(text + b"=" * (-len(text) % 4), validate=True)
        except (ApiError, KeyError) as error:
            raise Undelivered(
                f"Cannot read {key} of the Secret {name} in the operator's namespace."
            ) from error
        except binascii.Error as error:
            raise Undelivered(f"{key} of the Secret {name} must be whsec_ and then base64.") from error
