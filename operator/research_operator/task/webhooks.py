"""Post one webhook message, signed if the profile has a key."""

import asyncio
import base64
import binascii
import hmac
import logging

import aiohttp

from research_core.api.profile import NotifySettings, SecretKey
from research_core.api.status import Notification
from research_core.kube.client import SECRETS, ApiError
from research_core.redaction import hide
from research_core.store.outbox import Message
from research_operator.context import Context
from research_operator.runtime import metrics
from research_operator.task.notifications import after_try, format_of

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
        if format_of(message) != profile.notify.format:
            changes = {"state": "Failed", "message": "The profile's notify.format has changed."}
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
        url, headers = await self._url(notify), {"content-type": "application/json"}
        if notify.signing_secret:
            key, timestamp = await self._key(notify.signing_secret), int(self._context.now().timestamp())
            signature = hmac.digest(key, f"{identifier}.{timestamp}.".encode() + body, "sha256")
            headers |= {
                "webhook-id": identifier,
                "webhook-timestamp": str(timestamp),
                "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
            }
        try:
            async with self._session.post(url, data=body, headers=headers, allow_redirects=False) as reply:
                if not 200 <= reply.status < 300:
                    raise Undelivered(f"The receiver answered {reply.status}.")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Undelivered(f"The receiver could not be reached ({type(error).__name__}).") from None

    async def _url(self, notify: NotifySettings) -> str:
        url = notify.url or ""
        if secret := notify.url_secret:
            url = (await self._read(secret)).decode(errors="replace")
            if not url.lower().startswith(("http://", "https://")):
                raise Undelivered(f"{_named(secret)} must be an http:// or https:// URL.")
        hide(url)
        return url

    async def _key(self, secret: SecretKey) -> bytes:
        text = (await self._read(secret)).removeprefix(b"whsec_")
        try:
            return base64.b64decode(text + b"=" * (-len(text) % 4), validate=True)
        except binascii.Error as error:
            raise Undelivered(f"{_named(secret)} must be whsec_ and then base64.") from error

    async def _read(self, secret: SecretKey) -> bytes:
        try:
            found = await self._context.kube.get(SECRETS, self._context.settings.namespace, secret.name) or {}
            return base64.b64decode(found["data"][secret.key]).strip()
        except (ApiError, KeyError) as error:
            raise Undelivered(f"Cannot read {_named(secret)} in the operator's namespace.") from error


def _named(secret: SecretKey) -> str:
    return f"{secret.key} of the Secret {secret.name}"
