"""Take a thread from the attempt that had it, and give it up at the end."""

import asyncio
import contextlib
import logging
import time

import psycopg

from research_core.store.retry import RetryPolicy
from research_core.store.thread import holder
from research_runner.errors import Draining, RunFailed
from research_runner.journal.postgres import PostgresStorage
from research_runner.ownership import Ownership

log = logging.getLogger(__name__)

_SILENT_AFTER = 5.0
_BRIEFLY = RetryPolicy(deadline=2, operation_timeout=2)
_RELEASE_SECONDS = 2.5


async def acquire(storage: PostgresStorage, stopping: asyncio.Event, *, patience: float) -> Ownership:
    """Give an earlier attempt that still lives `patience` seconds to finish its step."""
    deadline = time.monotonic() + patience
    told = False
    while not stopping.is_set():
        silent_for = _SILENT_AFTER if time.monotonic() < deadline else 0
        if (seconds := await holder.take(storage.database, storage.fence, silent_for=silent_for)) is not None:
            ownership = Ownership(storage, stopping, float(seconds), storage.database.downtime.seconds)
            await ownership.confirm()
            return ownership
        if not told:
            log.info("waiting for the earlier attempt to finish its step")
            told = True
        await asyncio.sleep(0.1)
    raise Draining


async def release(storage: PostgresStorage, ownership: Ownership, failure: RunFailed | None) -> None:
    """A failure must reach the operator. A plain release only spares the next attempt a wait."""
    database, fence = storage.database, storage.fence
    if failure:
        await storage.save_learned({})  # someone will mend the server before running this again
        why = (failure.reason.value, failure.message)
        await holder.let_go(database, fence, seconds=ownership.seconds, failure=why)
        return
    # The operator may already have dropped a finished task's role.
    with contextlib.suppress(psycopg.Error, TimeoutError):
        async with asyncio.timeout(_RELEASE_SECONDS):  # an abandoned write may still have the connection
            await holder.let_go(database, fence, seconds=ownership.seconds, policy=_BRIEFLY)
