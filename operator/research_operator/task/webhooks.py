"""Sign and post one webhook message."""

import asyncio
import base64
import binascii
import hmac
import logging

import aiohttp

from research_core.api.profile import NotifySettings
from research_core.api.status import Notification
from research_core.kube.client import SECRETS, ApiError
from research_core.store.outbox import Message
from research_operator.context import Context
from research_operator.runtime import metrics
from research_operator.task.notifications import after_try

log = logging.getLogger(__name__)


class Undelivered(Exception):
    """Its text goes into a tenant's status, so it never quotes the URL or the answer."""


class Webhooks:
    def __init__(self, context: Context, session: aiohttp.ClientSession) -> None:
        self._context, self._session = context, session
        self._turns: dict[str, asyncio.Semaphore] = {}

    async def send(self, message: Message) -> Notification:
        """The message's state after one more try."""
        profile, problem = self._context.settings.profiles.get(message.profile), None
        if profile is None or profile.notify is None:
            changes = {"state": "Failed", "message": "The profile has no notify."}
            return message.notification.model_copy(update=changes)
        try:
            async with self._turns.setdefault(message.profile, asyncio.Semaphore(8)):
                await self._post(profile.notify, message.notification.id, message.payload.encode())
        except Undelivered as error:
            problem = str(error)
            log.warning("The webhook was not delivered. %s", problem)
        metrics.NOTIFICATIONS.labels("failed" if problem else "delivered").inc()
        return after_try(message.notification, problem, self._context.now())

    async def _post(self, notify: NotifySettings, identifier: str, body: bytes) -> None:
        key, timestamp = await self._key(notify), int(self._context.now().timestamp())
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
            secret = await self._context.kube.get(SECRETS, self._context.settings.namespace, name) or {}
            text = base64.b64decode(secret["data"][key]).strip().removeprefix(b"whsec_")
            return base64.b64decode(text + b"=" * (-len(text) % 4), validate=True)
        except (ApiError, KeyError) as error:
            raise Undelivered(
                f"Cannot read {key} of the Secret {name} in the operator's namespace."
            ) from error
        except binascii.Error as error:
            raise Undelivered(f"{key} of the Secret {name} must be whsec_ and then base64.") from error
