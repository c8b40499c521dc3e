"""Follow one task until it finishes, across ended watches and outages of the API server."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

from research_core.api.task import ResearchTask
from research_core.kube.client import TASKS, ApiError
from research_core.kube.tasks import Tasks, parse

_FIRST_EVENT_SECONDS = 15
_LONGEST_PAUSE = 5.0


async def follow(
    tasks: Tasks, name: str, *, on_outage: Callable[[ApiError], None] | None = None
) -> AsyncGenerator[ResearchTask]:
    """The task now, and after each change. If the last state is not finished, it was deleted.

    Only the first read can fail for an outage. After that it waits, telling `on_outage`, and
    gives the state again once the API server is back.
    """
    last = await tasks.get(name)
    yield last
    failures = 0
    while not last.status.finished:
        try:
            async with contextlib.aclosing(_states(tasks, name)) as states:
                async for task in states:
                    if task is None or task.metadata.uid != last.metadata.uid:
                        return
                    if failures or task.metadata.resource_version != last.metadata.resource_version:
                        yield task
                    last, failures = task, 0
                    if task.status.finished:
                        return
        except ApiError as error:
            # An API server that is starting denies requests until it has loaded its roles and CRDs.
            starting = 0 < failures < 8 and error.status in (401, 403, 404)
            if not (error.unavailable or error.status == 410 or starting):
                raise
            failures = failures + 1 if starting else min(failures + 1, 5)
            if on_outage and error.status != 410:
                on_outage(error)
        await asyncio.sleep(min(0.2 * 2**failures, _LONGEST_PAUSE))


async def _states(tasks: Tasks, name: str) -> AsyncGenerator[ResearchTask | None]:
    """The states that one watch sees; None once the task is gone."""
    try:
        # A watch says nothing of a task that went before it began.
        read = await tasks.get(name)
    except ApiError as error:
        if error.status != 404 or error.details.get("name") != name:
            raise
        yield None
        return
    yield read
    events = tasks.kube.watch(TASKS, tasks.namespace, name)
    assert isinstance(events, AsyncGenerator)
    async with contextlib.aclosing(events):
        try:
            async with asyncio.timeout(_FIRST_EVENT_SECONDS):
                event = await anext(events, None)
        except TimeoutError:
            return
        while event is not None:
            task = parse(ResearchTask, event[1])
            # The watch starts from the server's cache, which may be behind that read.
            if int(task.metadata.resource_version) > int(read.metadata.resource_version):
                yield None if event[0] == "DELETED" else task
            event = await anext(events, None)
