"""spec.from: copy another task's state, once."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from research_core.api.task import Origin, ResearchTask
from research_core.kube.client import TASKS
from research_core.store import forks
from research_core.store.database import Conn
from research_operator.context import Context
from research_operator.task import attempts, edits, states
from research_operator.task.observed import Observed, Obstacle, Outcome

# One `kubectl apply` may create a task just before its source.
_PATIENCE = timedelta(seconds=5)
_RETRY = timedelta(seconds=1)


async def copy(context: Context, seen: Observed, now: datetime) -> Obstacle | Outcome | None:
    """None once the copy is made."""
    metadata, origin = seen.task.metadata, seen.task.spec.from_
    assert origin
    assert metadata.creation_timestamp
    body = await context.kube.get(TASKS, metadata.namespace, origin.task)
    source = ResearchTask.model_validate(body) if body else None
    if source is None or (brief := await _brief(context, source)) is None:
        if now < metadata.creation_timestamp + _PATIENCE:
            return Obstacle(states.awaiting_source(origin), now + _RETRY)
        return Outcome(states.source_not_found(origin))
    return await _copy(context, seen, origin, source.metadata.uid, brief)


async def _brief(context: Context, source: ResearchTask) -> dict[str, Any] | None:
    """None for a source that has yet to copy a source of its own, or never could."""
    if brief := await context.database.run(partial(forks.brief_of, thread_id=source.metadata.uid)):
        return brief
    finished = source.status.phase is not None and source.status.phase.finished
    return source.spec.brief() if source.spec.prompt and (finished or not source.spec.from_) else None


async def _copy(
    context: Context, seen: Observed, origin: Origin, source: str, source_brief: dict[str, Any]
) -> Outcome | None:
    async def work(conn: Conn) -> None:
        await attempts.register(conn, seen)
        await forks.fork(
            conn,
            seen.task.metadata.uid,
            source=source,
            checkpoint=origin.checkpoint,
            brief=edits.inherit(source_brief, seen.task.spec),
            source_brief=source_brief,
        )

    policy = replace(context.database.policy, operation_timeout=60)
    try:
        await context.database.run(work, repeatable_read=True, policy=policy)
    except forks.CheckpointNotFound:
        return Outcome(states.checkpoint_not_found(origin))
    return None
