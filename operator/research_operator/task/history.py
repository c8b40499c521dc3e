"""Publish a task's steps, for clients that never see the database."""

import logging
from functools import partial

from pydantic import TypeAdapter

from research_core.api.published import Step
from research_core.api.status import HistoryRef
from research_core.api.task import ResearchTask
from research_core.kube import artifacts
from research_core.kube.client import ApiError
from research_core.store import progress
from research_operator.context import Context
from research_operator.task import configmaps, refusals

log = logging.getLogger(__name__)

_STEPS = TypeAdapter(list[Step])


async def publish(context: Context, task: ResearchTask) -> HistoryRef | None:
    """A run does not wait for its history, so a refusal is only logged."""
    steps = await context.database.run(partial(progress.history, thread_id=task.metadata.uid))
    if not steps:
        return None
    whole = len(steps) < progress.MAX_HISTORY - 1
    while (content := artifacts.pack({artifacts.HISTORY: _STEPS.dump_json(steps).decode()})) is None:
        steps, whole = steps[(len(steps) + 1) // 2 :], False
    trimmed = "" if whole else "Only the latest steps are here; Postgres has them all."
    try:
        name = await configmaps.publish(context.kube, task, "-history", content, trimmed=trimmed)
    except ApiError as error:
        if not refusals.is_refusal(error):
            raise
        log.warning("The history was not published: %s", error)
        return None
    return HistoryRef(config_map=name)
