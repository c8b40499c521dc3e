"""One batched poll of Postgres: it finds the threads that changed, and whether the database is there."""

import asyncio
import logging
from collections.abc import Callable, Collection
from dataclasses import replace

import psycopg

from research_core.api.settings import Settings
from research_core.store import outages, progress, schema
from research_core.store.database import Conn, Database
from research_core.store.outages import Cause, Outage
from research_core.store.retry import RetryPolicy
from research_core.store.roles import CannotIsolate
from research_operator.runtime import metrics
from research_operator.runtime.moments import Moment
from research_operator.runtime.roles import Roles

log = logging.getLogger(__name__)

# Seconds between polls. Checkpoints come in quick runs, above all at a task's end, so one change makes the
# next polls come sooner. A poll's cost grows with the threads, and so does the least wait.
_INTERVAL, _AFTER_A_CHANGE, _IDLE_INTERVAL = 0.2, 0.04, 2
_PER_THREAD, _LONGEST_INTERVAL = 0.001, 0.25
_NO_SCHEMA = Outage(Cause.SCHEMA, "it is gone")


class Monitor:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.reachable_since: Moment | None = None
        """None while Postgres cannot be used. A runner's silence counts only from this time."""
        self.roles = Roles(settings)
        self.checked = asyncio.Event()
        self._database, self._settings = database, settings
        self._fingerprints: dict[str, progress.Fingerprint] = {}
        self._own: Outage | None = None
        self._of_new_sessions: Outage | None = None
        self._is_prepared = False

    @property
    def outage(self) -> Outage | None:
        """Why the operator cannot use Postgres or, if it can, why a runner cannot connect."""
        return self._own or self._of_new_sessions

    def silent_threads(self) -> list[str]:
        return [thread_id for thread_id, fingerprint in self._fingerprints.items() if fingerprint.silent]

    def note_new_sessions(self, outage: Outage | None) -> None:
        if self._of_new_sessions and not outage and self.reachable_since:
            self.reachable_since = Moment()
        self._of_new_sessions = _first_wording(self._of_new_sessions, outage)

    async def run(
        self,
        *,
        threads: Callable[[], Collection[str]],
        on_change: Callable[[str], None],
        on_reachability: Callable[[], None],
    ) -> None:
        told: object = None
        interval = _INTERVAL
        while True:
            fingerprints = await self._poll(threads())
            if (state := (self.reachable_since, self.outage)) != told:
                told = state
                self._count()
                on_reachability()
            interval = min(interval * 1.15, _INTERVAL)
            for thread_id in threads():
                if fingerprints.get(thread_id) != self._fingerprints.get(thread_id):
                    on_change(thread_id)
                    interval = _AFTER_A_CHANGE
            self._fingerprints = fingerprints
            self.checked.set()
            await asyncio.sleep(max(interval, min(len(threads()) * _PER_THREAD, _LONGEST_INTERVAL)))
            for _ in range(round(_IDLE_INTERVAL / _INTERVAL) - 1):
                if threads() and self.reachable_since:
                    break
                await asyncio.sleep(_INTERVAL)

    async def _poll(self, threads: Collection[str]) -> dict[str, progress.Fingerprint]:
        async def work(conn: Conn) -> dict[str, progress.Fingerprint]:
            await outages.require_writable(conn)
            return await progress.poll(conn, list(threads), hang=self._settings.timing.late_seconds)

        # Once it is known to be down, this loop is the retry.
        policy = replace(self._database.policy, max_retries=0) if self._own else None
        try:
            if not self.reachable_since:
                await self._prepare(policy)
            fingerprints = await self._database.run(work, policy=policy)
        except psycopg.Error as error:
            outage = _NO_SCHEMA if isinstance(error, psycopg.errors.UndefinedTable) else Outage.of(error)
            self.reachable_since, self._own = None, _first_wording(self._own, outage)
            return self._fingerprints
        except schema.SchemaTooNew as error:
            self._own = _first_wording(self._own, Outage(Cause.SCHEMA, str(error)))
            return self._fingerprints
        self.reachable_since, self._own = self.reachable_since or Moment(), None
        return fingerprints

    async def _prepare(self, policy: RetryPolicy | None) -> None:
        """Migrate, which the pod's init container leaves undone if Postgres is away.

        A schema that vanishes later is not made anew: someone may be about to restore it.
        """
        version = await self._database.run(schema.stored_version, policy=policy)
        has_lost_a_migration = 0 < version < schema.latest_version()
        if has_lost_a_migration or (version != schema.latest_version() and not self._is_prepared):
            self._is_prepared = False
            log.info("The schema is at version %d", await schema.migrate(self._database))
        if self._settings.isolation == "role" and not self._is_prepared:
            try:
                await self.roles.set_up(self._database)
            except CannotIsolate as refusal:
                log.error("%s", refusal)
        self._is_prepared = True

    def _count(self) -> None:
        metrics.DATABASE_UP.set(not self.outage)
        for cause in Cause:
            is_it = self.outage is not None and self.outage.cause is cause
            metrics.DATABASE_UNAVAILABLE.labels(cause.name.lower()).set(is_it)


def _first_wording(old: Outage | None, new: Outage | None) -> Outage | None:
    """An outage keeps its first words while its cause stays, so that nothing is rewritten."""
    if old and new and old.cause is new.cause:
        return old
    if new:
        log.warning("%s: %s", new.cause.summary, new.detail)
    elif old:
        log.info("Postgres is back")
    return new
