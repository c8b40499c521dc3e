"""One attempt at a run: take the thread, drive the agent until it ends or must stop, and let go."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
from collections.abc import Coroutine, Iterator
from datetime import UTC
from typing import Any

from research_core.api.budget import seconds
from research_core.api.launch import Launch
from research_core.api.task import Sources
from research_core.store.database import Database
from research_core.store.thread import holder
from research_core.store.thread.report import Report
from research_core.store.transactions import Fence
from research_runner.errors import Draining, RunFailed
from research_runner.hold import Hold
from research_runner.tools.fetch import Fetcher
from research_runner.tools.urls import DomainRules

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
    database: Database, launch: Launch, stopping: asyncio.Event, *, local: bool
) -> Report | None:
    """The report, or None while the plan awaits approval.

    Raises RunFailed, Draining, Fenced or DatabaseUnavailable.
    """
    brief, created = await holder.assignment(database, launch.thread_id)
    sources = brief.sources or Sources()
    domains = DomainRules(tuple(sources.include_domains), tuple(sources.exclude_domains))
    async with Fetcher(allow_private=launch.profile.fetch.allow_private, domains=domains) as fetcher:
        # These imports take a second or two, in which the extractor starts and an earlier attempt drains.
        with _lasting_objects():
            from research_runner.agent.driver import assemble, drive

        fence = Fence(launch.thread_id, launch.epoch)
        hold = await Hold.take(database, fence, stopping, patience=0 if local else launch.drain_seconds + 5)

        async def work() -> Report | None:
            run = await assemble(
                launch.profile, hold, brief, created.astimezone(UTC).date(), fetcher, domains
            )
            return await drive(run, name=launch.task, reopen=local)

        failure = None
        try:
            return await _supervise(work(), hold, launch)
        except RunFailed as error:
            failure = error
            raise
        finally:
            await hold.let_go(failure)


@contextlib.contextmanager
def _lasting_objects() -> Iterator[None]:
    """Modules are never garbage, so the collector is spared looking through them, now and later."""
    first = "langgraph" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if first:
            gc.freeze()
        gc.enable()


async def _supervise(work: Coroutine[Any, Any, Report | None], hold: Hold, launch: Launch) -> Report | None:
    """Whichever ends first decides: the work, the hold on the thread, or the time to drain."""

    async def abandon() -> None:
        await hold.stopping.wait()
        await asyncio.sleep(launch.drain_seconds)
        log.warning("abandoning the calls that are still in flight")
        raise Draining

    model = launch.profile.model
    stuck_after = (
        max(seconds(model.timeout), seconds(model.retry_for)) + 2 * hold.database.policy.deadline + 60
    )
    tasks = [asyncio.create_task(job) for job in (work, hold.keep(stuck_after=stuck_after), abandon())]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    first = next(task for task in tasks if task.done())
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks, timeout=1)
    return first.result()
