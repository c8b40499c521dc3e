"""A task's progress as server-sent events."""

from collections.abc import AsyncIterator

from fastapi.sse import ServerSentEvent

from research_gateway.api.models import Task
from research_gateway.problems import Problem
from research_gateway.progress import ProgressFeed


async def events(progress: ProgressFeed, *, after_step: int | None) -> AsyncIterator[ServerSentEvent]:
    """Steps come before the status that counts them, and carry the ids that a reconnect resumes from."""
    version = None
    try:
        async for now in progress:
            for step in now.steps:
                if after_step is None or step.step > after_step:
                    after_step = step.step
                    yield ServerSentEvent(event="step", id=str(step.step), data=step.wire())
            if now.task.metadata.resource_version != version:
                version = now.task.metadata.resource_version
                yield ServerSentEvent(event="status", data=Task.of(now.task).wire())
            if now.task.status.finished:
                yield ServerSentEvent(event="end", data={"phase": now.task.status.phase})
    except Problem as problem:
        yield ServerSentEvent(event="problem", data=problem.details().wire())
