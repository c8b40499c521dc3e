"""One attempt at a run: take the thread, drive the agent until it ends or must stop, and let go."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable, Coroutine
from datetime import UTC
from decimal import ROUND_DOWN, Decimal
from typing import Any

import psycopg

from research_core.api.budget import seconds
from research_core.api.launch import Launch, Tally
from research_core.store.database import Database
from research_core.store.retry import DatabaseUnavailable, describe
from research_core.store.thread import holder
from research_core.store.thread.ledger import Spend
from research_core.store.thread.report import Report
from research_core.store.transactions import Commits, Fence
from research_runner import startup, takeover, trust
from research_runner.assignment import Assignment
from research_runner.errors import Draining, RunFailed
from research_runner.journal.postgres import PostgresStorage
from research_runner.ownership import Ownership
from research_runner.tools.fetch import Fetcher

log = logging.getLogger(__name__)


def stop_on_signals() -> asyncio.Event:
    """The first signal asks for a stop at the next step boundary; a second one stops at once."""
    stopping = asyncio.Event()

    def stop(number: signal.Signals) -> None:
        if number == signal.SIGINT and stopping.is_set():
            os._exit(130)
        log.info("%s: stopping at the end of this step", number.name)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    return stopping


async def attempt(
    database: Database,
    launch: Launch,
    stopping: asyncio.Event,
    *,
    local: bool,
    on_end: Callable[[Tally], None] = lambda spent: None,
) -> Report | None:
    """The report, or None while the plan awaits approval.

    Raises RunFailed, Draining, Fenced, CommitsLost or DatabaseUnavailable. However the attempt ends,
    `on_end` is told what the run has spent, since Postgres may have lost some of it.
    """
    brief, created = await holder.assignment(database, launch.thread_id)
    task = Assignment(launch.thread_id, brief, created.astimezone(UTC).date(), launch.attachments)
    async with Fetcher(allow_private=launch.profile.fetch.allow_private, domains=task.domains) as fetcher:
        trust.load_in_background()
        # These imports take about a second, in which the extractor starts and an earlier attempt drains.
        with startup.importing():
            from research_runner.agent import driver, saver
            from research_runner.agent.seams import Seams

        storage = PostgresStorage(database, Fence(launch.thread_id, launch.epoch, Commits()))
        ownership = await takeover.acquire(
            storage, stopping, patience=0 if local else launch.drain_seconds + 5
        )

        async def work() -> Report | None:
            seams = await Seams.open(task, launch.profile, storage, ownership, fetcher)
            return await driver.drive(task, seams, saver.Checkpoints(storage), name=launch.task, reopen=local)

        failure = None
        try:
            return await _supervise(work(), ownership, launch)
        except RunFailed as error:
            failure = error
            raise
        except psycopg.OperationalError as error:
            if error.sqlstate or isinstance(error, DatabaseUnavailable):
                raise
            # This login has worked, so a failover may have lost its role. The next attempt gets it anew.
            raise DatabaseUnavailable(f"Postgres no longer takes this login: {describe(error)}") from error
        finally:
            on_end(_tally(storage.known_spend(), ownership.seconds))
            await takeover.release(storage, ownership, failure)


def _tally(spend: Spend, seconds: float) -> Tally:
    return Tally.model_construct(
        steps=spend.steps,
        input_tokens=spend.input_tokens,
        output_tokens=spend.output_tokens,
        cost=spend.cost.quantize(Decimal("1e-9"), ROUND_DOWN),  # the ledger rounds each row
        seconds=round(seconds, 3),
    )


async def _supervise(
    work: Coroutine[Any, Any, Report | None], ownership: Ownership, launch: Launch
) -> Report | None:
    """Whichever ends first decides: the work, the loss of the thread, or the time to drain."""

    async def abandon() -> None:
        await ownership.stopping.wait()
        await asyncio.sleep(launch.drain_seconds)
        log.warning("abandoning the calls that are still in flight")
        raise Draining

    models = launch.profile.models_in_use().values()
    longest_wait = max(seconds(limit) for model in models for limit in (model.timeout, model.retry_for))
    heartbeat = ownership.keep_alive(stuck_after=longest_wait + 2 * launch.database_deadline + 60)
    tasks = [asyncio.create_task(job) for job in (work, heartbeat, abandon())]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    first = next(task for task in tasks if task.done())
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks, timeout=1)
    return first.result()
