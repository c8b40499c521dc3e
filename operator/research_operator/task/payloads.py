"""Write each message once, so that every try posts the same bytes.

A Slack message quotes the report's ConfigMap, which goes with its task. So a payload that has been written
is taken from memory or, after a restart, from the outbox.
"""

import contextlib
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import psycopg

from research_core.api.changes import Changes
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.tasks import NotPublishedError, Tasks
from research_core.store import outbox
from research_core.store.outbox import Message
from research_operator.context import Context
from research_operator.task.notifications import format_for, format_of, messages


class Payloads:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._written: dict[str, dict[str, str]] = {}
        """By the task's UID, and then the message's id."""

    async def pending(self, task: ResearchTask) -> list[Message]:
        """The messages still to be posted. Raises ApiError if the API server is away."""
        uid, settings = task.metadata.uid, self._context.settings
        unsent = [it for it in task.status.notifications or [] if it.state == "Pending"]
        written = self._written.setdefault(uid, {})
        if any(it.tries and it.id not in written for it in unsent):
            self._remember(await self._saved(task))
        if any(it.id not in written for it in unsent):
            self._remember(messages(task, settings, await self._changes(task)))
        return [it for it in self.all(task) if it.notification.state == "Pending"]

    def all(self, task: ResearchTask) -> list[Message]:
        """With what is at hand, as for a task that is gone."""
        written = self._written.get(task.metadata.uid, {})
        return [
            replace(it, payload=written.get(it.notification.id, it.payload))
            for it in messages(task, self._context.settings)
        ]

    def forget(self, uid: str) -> None:
        self._written.pop(uid, None)

    def _remember(self, found: Iterable[Message]) -> None:
        for it in found:
            self._written.setdefault(it.task_uid, {}).setdefault(it.notification.id, it.payload)

    async def _saved(self, task: ResearchTask) -> list[Message]:
        context, stored = self._context, []
        if context.monitor.reachable_since:
            with contextlib.suppress(psycopg.Error):
                read = partial(outbox.pending, installation=context.settings.installation)
                stored = await context.database.run(read)
        wanted = format_for(task, context.settings)
        return [it for it in stored if it.task_uid == task.metadata.uid and format_of(it) == wanted]

    async def _changes(self, task: ResearchTask) -> Changes | None:
        if task.status.changes is None or format_for(task, self._context.settings) != "slack":
            return None
        try:
            return (await Tasks(self._context.kube, task.metadata.namespace).evidence(task)).changes
        except ApiError as error:
            if error.unavailable:
                raise
        except (NotPublishedError, ValueError, zlib.error):  # users can delete or edit the ConfigMap
            pass
        return None
