"""This attempt's hold on its thread: the takeover, the heartbeat and the running time."""

import asyncio
import contextlib
import logging
import time
from typing import NoReturn, Self

import psycopg

from research_core.store.database import Database
from research_core.store.retry import RetryPolicy
from research_core.store.runs import RunSpec
from research_core.store.thread import holder
from research_core.store.transactions import Fence
from research_runner.errors import Draining, RunFailed

log = logging.getLogger(__name__)

_BEAT = 2.0
_SILENT_AFTER = 5.0
_BRIEFLY = RetryPolicy(deadline=2, operation_timeout=2)


class Hold:
    orders: RunSpec

    def __init__(self, database: Database, fence: Fence, stopping: asyncio.Event, seconds: float) -> None:
        self.database = database
        self.fence = fence
        self.stopping = stopping
        self.waiting: str | None = None
        """What the run is waiting for, shown in the task's status."""
        self._began = time.monotonic() - seconds
        self._last_active = time.monotonic()

    @classmethod
    async def take(
        cls, database: Database, fence: Fence, stopping: asyncio.Event, *, patience: float
    ) -> Self:
        """Give an earlier attempt that still lives `patience` seconds to finish its step."""
        deadline = time.monotonic() + patience
        told = False
        while not stopping.is_set():
            silent_for = _SILENT_AFTER if time.monotonic() < deadline else 0
            if (seconds := await holder.take(database, fence, silent_for=silent_for)) is not None:
                hold = cls(database, fence, stopping, float(seconds))
                await hold.confirm()
                return hold
            if not told:
                log.info("waiting for the earlier attempt to finish its step")
                told = True
            await asyncio.sleep(0.1)
        raise Draining

    @property
    def seconds(self) -> float:
        """The running time of all attempts."""
        return time.monotonic() - self._began

    async def confirm(self) -> RunSpec:
        """Before a call: raise Fenced if the thread is no longer ours, and reread the limits."""
        self._last_active = time.monotonic()
        await self._beat()
        return self.orders

    async def keep(self, *, stuck_after: float) -> NoReturn:
        """Beat until the thread is lost. A live event loop must not hide a run that does nothing."""
        while time.monotonic() - self._last_active < stuck_after:
            await asyncio.sleep(_BEAT)
            await self._beat()
        raise TimeoutError(f"the run has made no call for {stuck_after:.0f}s")

    async def pause(self, seconds: float, why: str) -> None:
        """Wait visibly. Nothing is in flight, so a request to stop ends the wait."""
        log.warning("%s", why)
        self.waiting = why
        await self.confirm()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
            raise Draining

    async def let_go(self, failure: RunFailed | None = None) -> None:
        """A failure must reach the operator. A plain release only spares the next attempt a wait."""
        if failure:
            why = (failure.reason.value, failure.message)
            await holder.let_go(self.database, self.fence, seconds=self.seconds, failure=why)
            return
        # The operator may already have dropped a finished task's role.
        with contextlib.suppress(psycopg.Error):
            await holder.let_go(self.database, self.fence, seconds=self.seconds, policy=_BRIEFLY)

    async def _beat(self) -> None:
        self.orders = await holder.beat(self.database, self.fence, seconds=self.seconds, waiting=self.waiting)
        if self.orders.epoch > self.fence.epoch:
            self.stopping.set()
