"""Give a new task its start, once: a copy of the task in spec.from, or of itself before it was restored."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from research_core.api.inheritance import inherit
from research_core.api.reasons import Reason
from research_core.api.task import Origin, ResearchTask
from research_core.kube.client import TASKS
from research_core.store import forks, spending
from research_core.store.database import Conn
from research_operator.context import Context
from research_operator.task import attempts, states
from research_operator.task.observed import Observed, Obstacle, Outcome

# One `kubectl apply` may create a task just before its source.
_PATIENCE = timedelta(seconds=5)
_RETRY = timedelta(seconds=1)
_WHILE_IT_RUNS = timedelta(seconds=3)


async def copy(context: Context, seen: Observed, now: datetime) -> Obstacle | Outcome | None:
    """None if the task is to be observed again: it has a thread now, or its source has changed."""
    if seen.was_restored and (earlier := await thread_of(context, seen.task)):
        # The task may have finished after the backup. From a refresh's end, a fork would write a new report.
        at = await context.database.run(partial(forks.before_publishing, thread_id=earlier.thread_id))
        brief = earlier.source_brief
        await _copy(context, seen, seen.task, earlier, brief, checkpoint=at, with_spending=True)
        return None
    if origin := seen.task.spec.from_:
        return await _copy_origin(context, seen, origin, now)
    await context.database.run(partial(attempts.register, seen=seen))
    return None


async def thread_of(context: Context, task: ResearchTask) -> forks.Source | None:
    return await context.database.run(
        partial(forks.find, task=task, installation=context.settings.installation)
    )


async def _copy_origin(
    context: Context, seen: Observed, origin: Origin, now: datetime
) -> Obstacle | Outcome | None:
    metadata = seen.task.metadata
    assert metadata.creation_timestamp
    body = await context.kube.get(TASKS, metadata.namespace, origin.task)
    source = ResearchTask.model_validate(body) if body else None
    if source and origin.refresh and not (source.status.phase and source.status.phase.finished):
        if await _waits_for(context, source, metadata.name):
            return Outcome(states.refreshes_itself(origin))
        return Obstacle(states.awaiting_report(origin), now + _WHILE_IT_RUNS)
    thread = await thread_of(context, source) if source else None
    if source and (source.status.progress or source.status.report) and not (thread and thread.has_checkpoint):
        return Outcome(states.source_without_thread(origin))
    has_report = bool(source and source.status.report and thread and thread.has_report)
    if source and origin.refresh and not has_report:
        return Outcome(states.nothing_to_refresh(origin))
    if source is None or (brief := thread.brief if thread else _unstarted_brief(source)) is None:
        if now < metadata.creation_timestamp + _PATIENCE:
            return Obstacle(states.awaiting_source(origin), now + _RETRY)
        return Outcome(states.source_not_found(origin))
    revises = has_report and seen.task.spec.revises_report
    baseline = forks.Baseline(origin.task, bool(origin.refresh)) if revises else None
    try:
        await _copy(context, seen, source, thread, brief, checkpoint=origin.checkpoint, baseline=baseline)
    except forks.CheckpointNotFound:
        return Outcome(states.checkpoint_not_found(origin))
    return None


async def _waits_for(context: Context, task: ResearchTask, name: str) -> bool:
    """Whether the task is the one of this name, or a chain of waiting tasks leads from it to that one."""
    seen = set[str]()
    while task.metadata.name not in (name, *seen):
        seen.add(task.metadata.name)
        origin = task.spec.from_ if task.status.reason == Reason.AWAITING_SOURCE else None
        if not (body := origin and await context.kube.get(TASKS, task.metadata.namespace, origin.task)):
            return False
        task = ResearchTask.model_validate(body)
    return task.metadata.name == name


def _unstarted_brief(source: ResearchTask) -> dict[str, Any] | None:
    """None for a source that has yet to copy a source of its own, or never could."""
    finished = source.status.phase is not None and source.status.phase.finished
    return source.spec.brief() if source.spec.prompt and (finished or not source.spec.from_) else None


async def _copy(
    context: Context,
    seen: Observed,
    source_task: ResearchTask,
    source_thread: forks.Source | None,
    source_brief: dict[str, Any],
    *,
    checkpoint: str | None = None,
    baseline: forks.Baseline | None = None,
    with_spending: bool = False,
) -> None:
    thread_id, brief = seen.task.metadata.uid, inherit(source_brief, seen.task.spec)
    source = source_thread.thread_id if source_thread else source_task.metadata.uid

    async def work(conn: Conn) -> None:
        if await forks.find(conn, source_task, context.settings.installation) != source_thread:
            return  # a failover may have lost the report or the checkpoints that this copy counts on
        await attempts.register(conn, seen)
        await forks.fork(
            conn,
            thread_id,
            source=source,
            checkpoint=checkpoint,
            brief=brief,
            source_brief=source_brief,
            baseline=baseline,
        )
        if with_spending:
            await spending.top_up(conn, thread_id, await spending.tally(conn, source))

    policy = replace(context.database.policy, operation_timeout=60)
    await context.database.run(work, repeatable_read=True, policy=policy)
