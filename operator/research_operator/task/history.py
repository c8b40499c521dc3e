"""Publish a task's steps, for clients that never see the database."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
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
from research_operator.task.configmaps import Published
from research_operator.task.observed import Observed

log = logging.getLogger(__name__)

_STEPS = TypeAdapter(list[Step])
_SHORTEST_INTERVAL = timedelta(seconds=3)
_INTERVAL_PER_TASK = timedelta(seconds=0.02)
_AFTER_REFUSAL = timedelta(seconds=60)


def interval(running: int) -> timedelta:
    """The least time between a running task's writes. It grows in a crowd, so that status comes first."""
    return max(_SHORTEST_INTERVAL, running * _INTERVAL_PER_TASK)


@dataclass
class History:
    """How much of one task's history is published."""

    _published: Published | None = None
    _checkpoint_id: str | None = None
    _due: datetime | None = None

    @property
    def ref(self) -> HistoryRef | None:
        return HistoryRef(config_map=self._published.name) if self._published else None

    async def update(
        self, context: Context, seen: Observed, now: datetime, *, every: timedelta, at_once: bool = False
    ) -> datetime | None:
        """Publish any new steps, unless the last write was less than `every` ago. Say when to call again."""
        if seen.checkpoint_id in (None, self._checkpoint_id):
            return None
        if not at_once and self._due and now < self._due:
            # In a long interval another checkpoint will probably come first, and spare this reconcile.
            return max(self._due, now + every - _SHORTEST_INTERVAL)
        try:
            if published := await publish(context, seen.task, seen.task.metadata.uid, self._published):
                self._published, self._due = published, now + every
        except ApiError as error:
            if not refusals.is_refusal(error):
                raise
            log.warning("The history was not published: %s", error)  # the run does not wait for it
            self._due = now + _AFTER_REFUSAL
            return self._due
        self._checkpoint_id = seen.checkpoint_id
        return None


async def publish(
    context: Context, task: ResearchTask, thread_id: str, last: Published | None = None
) -> Published | None:
    steps = await context.database.read(partial(progress.history, thread_id=thread_id))
    if not steps:
        return None
    whole = len(steps) < progress.MAX_HISTORY
    while (content := artifacts.pack({artifacts.HISTORY: _STEPS.dump_json(steps).decode()})) is None:
        steps, whole = steps[(len(steps) + 1) // 2 :], False
    trimmed = "" if whole else "Only the latest steps are here; Postgres has them all."
    return await configmaps.publish(context.kube, task, "-history", content, trimmed=trimmed, last=last)
