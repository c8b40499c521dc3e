"""One batched poll of Postgres: it finds the threads that changed, and whether the database is there."""

import asyncio
import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import psycopg

from research_core.api.budget import seconds
from research_core.api.settings import Settings
from research_core.store import progress, roles
from research_core.store.database import Database
from research_core.store.retry import describe
from research_operator.runtime import metrics

log = logging.getLogger(__name__)

_INTERVAL = 0.2
_IDLE_INTERVAL = 2


class Monitor:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.reachable_since: datetime | None = None
        self.outage = ""
        """Why Postgres is out of reach. It keeps its first wording, so that nothing is rewritten."""
        self.checked = asyncio.Event()
        self._database = database
        self._settings = settings
        self._marks: dict[str, tuple[Any, ...]] = {}

    async def run(
        self,
        *,
        threads: Callable[[], Collection[str]],
        on_news: Callable[[str], None],
        on_reachability: Callable[[], None],
    ) -> None:
        while True:
            was_reachable = self.reachable_since
            marks = await self._poll(threads())
            if self.reachable_since != was_reachable:
                on_reachability()
            for thread_id in threads():
                if marks.get(thread_id) != self._marks.get(thread_id):
                    on_news(thread_id)
            self._marks = marks
            self.checked.set()
            for _ in range(round(_IDLE_INTERVAL / _INTERVAL)):
                await asyncio.sleep(_INTERVAL)
                if threads() and self.reachable_since:
                    break

    async def _poll(self, threads: Collection[str]) -> dict[str, tuple[Any, ...]]:
        work = partial(progress.poll, threads=list(threads), hang=seconds(self._settings.timing.hang))
        # Once it is known to be down, this loop is the retry.
        policy = replace(self._database.policy, max_retries=0) if self.outage else None
        try:
            if self._settings.isolation == "role" and not self.reachable_since:
                await self._database.run(roles.require_createrole, policy=policy)
            marks = await self._database.run(work, policy=policy)
        except psycopg.Error as error:
            if not self.outage:
                unmigrated = isinstance(error, psycopg.errors.UndefinedTable)
                self.outage = "No schema: run `research-operator migrate`" if unmigrated else describe(error)
                log.warning("%s", self.outage)
            self.reachable_since = None
            metrics.DATABASE_UP.set(0)
            return self._marks
        if self.outage:
            log.info("Postgres is back")
        self.reachable_since, self.outage = self.reachable_since or datetime.now(UTC), ""
        metrics.DATABASE_UP.set(1)
        return marks
