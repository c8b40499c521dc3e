"""This attempt's ownership of its thread: the heartbeat, the running time and the limits in force."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import NoReturn

from research_core.store.runs import RunSpec
from research_runner.errors import Draining
from research_runner.journal.storage import Storage

log = logging.getLogger(__name__)

_BEAT = 2.0


class Ownership:
    spec: RunSpec
    """As of the last heartbeat."""

    def __init__(
        self,
        storage: Storage,
        stopping: asyncio.Event,
        seconds: float,
        downtime: Callable[[], float] = lambda: 0,
    ) -> None:
        """`seconds` is the running time of the earlier attempts. `downtime` does not count toward it."""
        self._downtime = downtime
        self._storage = storage
        self.stopping = stopping
        self.waiting: str | None = None
        """What the run is waiting for, shown in the task's status."""
        self._began = time.monotonic() - downtime() - seconds
        self._last_active = time.monotonic()

    @property
    def seconds(self) -> float:
        """The running time of all attempts."""
        return time.monotonic() - self._downtime() - self._began

    async def confirm(self) -> RunSpec:
        """Before a call: raise Fenced if the thread is no longer ours, and reread the limits."""
        self._last_active = time.monotonic()
        await self._beat()
        return self.spec

    async def keep_alive(self, *, stuck_after: float) -> NoReturn:
        """Beat until the thread is lost, or the run has made no call for `stuck_after` seconds."""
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

    async def _beat(self) -> None:
        self.spec = await self._storage.beat(seconds=self.seconds, waiting=self.waiting)
        if self.spec.epoch > self._storage.fence.epoch:
            self.stopping.set()
