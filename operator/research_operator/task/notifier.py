"""Deliver webhook messages in the background, since a slow receiver must not hold up reconciling.

While a task exists, its status is the record of its messages. Each pending one is also copied to the outbox
in Postgres, from which it is delivered if the task is deleted first.
"""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import psycopg

from research_core.api.budget import seconds
from research_core.api.status import Notification
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.store import outbox
from research_core.store.outbox import Message
from research_core.store.retry import describe
from research_operator.context import Context
from research_operator.task.notifications import after_try, due
from research_operator.task.payloads import Payloads
from research_operator.task.webhooks import Webhooks

log = logging.getLogger(__name__)

_WHILE_POSTGRES_IS_AWAY = 2


class Notifier:
    def __init__(self, context: Context, webhooks: Webhooks, wake: Callable[[str], None]) -> None:
        self._context, self._webhooks, self._wake = context, webhooks, wake
        self._posts: dict[str, asyncio.Task[Notification]] = {}
        self._payloads = Payloads(context)
        self._handed_over = asyncio.Event()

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
            self._payloads.forget(uid)
            return None
        if now < due(pending):
            return due(pending)
        self._posts[uid] = asyncio.create_task(self._try(task, pending))
        self._posts[uid].add_done_callback(lambda _: self._wake(uid))
        return None

    async def hand_over(self, uid: str, last_seen: ResearchTask | None) -> bool:
        """Leave a deleted task's messages to the outbox. False while a post is in flight, until it ends."""
        if (post := self._posts.get(uid)) and not post.done():
            return False
        if last_seen:
            await self._save(self._payloads.all(self.results(last_seen)))
        self._payloads.forget(uid)
        self._posts.pop(uid, None)
        if last_seen:
            self._handed_over.set()
        return True

    async def run(self) -> None:
        """Deliver the messages of tasks that are gone."""
        while True:
            self._handed_over.clear()
            wait: float = _WHILE_POSTGRES_IS_AWAY
            if self._context.monitor.reachable_since:
                try:
                    wait = await self._deliver_orphans()
                except psycopg.Error as error:
                    log.warning("The outbox will be read again: %s", describe(error))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._handed_over.wait(), wait)

    async def _deliver_orphans(self) -> float:
        """Say in how many seconds the next is due."""
        context = self._context
        stored = await context.database.run(
            partial(outbox.pending, installation=context.settings.installation)
        )
        oldest = {
            it.task_uid: it
            for it in reversed(stored)
            if context.tasks.get(it.task_uid) is None and it.task_uid not in self._posts
        }
        now = context.now()
        if ready := [it for it in oldest.values() if due(it.notification) <= now]:
            context.lease.require()
            results = await asyncio.gather(*map(self._webhooks.send, ready))
            await self._save([replace(it, notification=new) for it, new in zip(ready, results, strict=True)])
            return 0
        waits = ((due(it.notification) - now).total_seconds() for it in oldest.values())
        return min([*waits, seconds(context.settings.timing.sweep)])

    async def _try(self, task: ResearchTask, oldest: Notification) -> Notification:
        try:
            unsent = await self._payloads.pending(task)
        except ApiError:
            return after_try(oldest, "The API server did not give the report to quote.", self._context.now())
        await self._save_if_possible(unsent)
        result = await self._webhooks.send(unsent[0])
        await self._save_if_possible([replace(unsent[0], notification=result)])
        return result

    async def _save_if_possible(self, changed: Sequence[Message]) -> None:
        """A message does not wait for Postgres. Its next try, or its task's deletion, saves it."""
        if self._context.monitor.reachable_since:
            with contextlib.suppress(psycopg.Error):
                await self._save(changed)

    async def _save(self, changed: Sequence[Message]) -> None:
        installation = self._context.settings.installation
        await self._context.database.run(partial(outbox.save, installation=installation, messages=changed))
