"""Follow a task and its history, for the API's event stream and for the live page."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from fastapi import Request
from pydantic import ValidationError

from research_core.api.published import Step
from research_core.api.task import ResearchTask
from research_core.kube.artifacts import DamagedFileError
from research_core.kube.client import TASKS, ApiError
from research_core.kube.following import follow
from research_core.kube.rights import may
from research_core.kube.tasks import NotPublishedError, Tasks
from research_gateway import access, problems, refusals
from research_gateway.problems import Problem

log = logging.getLogger(__name__)

# Poll too: no change of the task announces a new history, and a watch stays open after its token expires.
_RECHECK_SECONDS = 5


@dataclass(frozen=True)
class Snapshot:
    task: ResearchTask
    steps: list[Step]
    outage: bool = False
    """The API server is away, so this may be stale."""


async def steps_of(tasks: Tasks, task: ResearchTask | str) -> list[Step]:
    """The history, or nothing if it is not to be had: a task's progress can be shown without it."""
    try:
        return await tasks.history(task)
    except (NotPublishedError, ValidationError, DamagedFileError):
        return []
    except ApiError as error:
        if error.status == 401:
            raise
        return []


class ProgressFeed:
    """Snapshots until the task finishes or the gateway stops. A slow reader gets only the latest.

    Iterating raises a Problem when the task is deleted or the caller loses the right to see it.
    """

    _latest: Snapshot

    def __init__(self, tasks: Tasks, name: str) -> None:
        self._tasks = tasks
        self._states = follow(tasks, name, on_outage=self._note_outage)
        self._changed = asyncio.Event()
        self._failure: Problem | None = None
        self._stopped = False

    async def __aiter__(self) -> AsyncIterator[Snapshot]:
        steps: list[Step] = []
        is_recheck = False
        while not self._stopped:
            self._changed.clear()
            now, failure = self._latest, self._failure
            if not now.outage:
                try:
                    # Given a name, this reads the task again, and so notices an expired token.
                    steps = (
                        await steps_of(self._tasks, now.task.metadata.name if is_recheck else now.task)
                        or steps
                    )
                except ApiError as error:
                    raise problems.of(error) from None
            yield replace(now, steps=steps)
            if now.task.status.finished:
                return
            if failure:
                raise failure
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _RECHECK_SECONDS)
            is_recheck = not self._changed.is_set()

    async def begin(self) -> ResearchTask:
        self._latest = Snapshot(await anext(self._states), [])
        return self._latest.task

    async def watch(self) -> None:
        try:
            async with contextlib.aclosing(self._states):
                async for task in self._states:
                    self._latest = Snapshot(task, [])
                    self._changed.set()
            # The states also end when the task finishes, but `__aiter__` then returns before it raises this.
            self._failure = Problem(410, f"{self._latest.task.metadata.name} was deleted")
        except Exception as error:
            self._failure = problems.of(error)
            if self._failure.status == 500:
                log.exception("cannot follow a task")
        self._changed.set()

    async def stop_on(self, stopping: asyncio.Event) -> None:
        await stopping.wait()
        self._stopped = True
        self._changed.set()

    def _note_outage(self, _: ApiError) -> None:
        self._latest = replace(self._latest, outage=True)
        self._changed.set()


@contextlib.asynccontextmanager
async def following(request: Request, tasks: Tasks, name: str) -> AsyncIterator[ProgressFeed]:
    """Enter this before the response starts, while a refusal can still be its status."""
    progress = ProgressFeed(tasks, name)
    task = await progress.begin()
    if not task.status.finished and not await may(tasks.kube, "watch", tasks.namespace, name):
        user = await access.username(tasks.kube)
        raise Problem(403, refusals.missing_right(user, "watch", TASKS.plural, tasks.namespace))
    jobs = [
        asyncio.create_task(job) for job in (progress.watch(), progress.stop_on(request.app.state.stopping))
    ]
    try:
        yield progress
    finally:
        for job in jobs:
            job.cancel()
