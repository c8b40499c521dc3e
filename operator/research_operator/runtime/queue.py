"""A work queue: each key is handled by one worker at a time, however often it is added.

Keys belong to groups, which take turns, and a group has only so many keys handled at once. So a namespace
whose requests hang, as on a slow admission webhook, leaves workers for the others.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

import psycopg

from research_core.kube.client import ApiError
from research_core.logs import current_task
from research_core.store.retry import describe
from research_operator.runtime import metrics

log = logging.getLogger(__name__)

Handler = Callable[[str], Awaitable[datetime | None]]
"""Reconciles one key, and says when to do so again."""

_FIRST_RETRY, _LAST_RETRY = 0.25, 15


class WorkQueue:
    def __init__(
        self,
        kind: str,
        *,
        group_of: Callable[[str], str] = lambda key: "",
        group_limit: int = 16,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._kind, self._group_of, self._group_limit, self._now = kind, group_of, group_limit, now
        self._queues: dict[str, deque[str]] = {}
        """The waiting keys, by group."""
        self._ready_groups: asyncio.Queue[str] = asyncio.Queue()
        self._offered: set[str] = set()
        """The groups that are in `_ready_groups`."""
        self._active: Counter[str] = Counter()
        self._dirty: set[str] = set()
        """The keys that were added since a worker last took them."""
        self._busy_since: dict[str, float] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._retry_delays: dict[str, float] = {}

    def add(self, key: str) -> None:
        if key not in self._dirty:
            self._dirty.add(key)
            if key not in self._busy_since:
                self._enqueue(key)

    def longest_busy(self) -> float:
        """Seconds for which the oldest reconcile in progress has run."""
        now = time.monotonic()
        return now - min(self._busy_since.values(), default=now)

    async def run(self, handler: Handler, *, workers: int) -> None:
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(self._work(handler))

    async def _work(self, handler: Handler) -> None:
        while True:
            group = await self._ready_groups.get()
            key = self._queues[group].popleft()
            self._offered.remove(group)
            self._active[group] += 1
            self._offer(group)
            self._dirty.remove(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            self._busy_since[key] = time.monotonic()
            delay = await self._handle(handler, key)
            del self._busy_since[key]
            self._active[group] -= 1
            self._offer(group)
            if key in self._dirty:
                self._enqueue(key)
            elif delay is not None:
                self._timers[key] = asyncio.get_running_loop().call_later(delay, self.add, key)
            await asyncio.sleep(0)  # thousands of keys with nothing to wait for must not starve the Lease

    def _enqueue(self, key: str) -> None:
        group = self._group_of(key)
        self._queues.setdefault(group, deque()).append(key)
        self._offer(group)

    def _offer(self, group: str) -> None:
        """Give the group a place at the end of the turns, if it has a key to take and room for it."""
        if not self._queues.get(group):
            self._queues.pop(group, None)
        elif group not in self._offered and self._active[group] < self._group_limit:
            self._offered.add(group)
            self._ready_groups.put_nowait(group)

    async def _handle(self, handler: Handler, key: str) -> float | None:
        current_task.set(None)
        last_delay = self._retry_delays.pop(key, _FIRST_RETRY / 2)
        try:
            again = await handler(key)
        except (ApiError, psycopg.Error) as error:
            log.warning("Will try again: %s", describe(error))
        except Exception:
            log.exception("Reconciling failed, and will be tried again")
        else:
            return None if again is None else max((again - self._now()).total_seconds(), 0.05)
        metrics.RECONCILE_ERRORS.labels(self._kind).inc()
        self._retry_delays[key] = min(2 * last_delay, _LAST_RETRY)
        return self._retry_delays[key]
