"""Publish a finished task's report and history again from Postgres, if their ConfigMaps are deleted.

The operator may not list or watch ConfigMaps, so it asks for each by name, once in every sweep. It asks
the API server's cache, since etcd would send a whole report each time, and only confirms a loss there.
"""

import asyncio
import logging
import time
from collections.abc import Callable

from research_core.api.budget import seconds
from research_core.api.names import TASK_LABEL
from research_core.api.reasons import Reason
from research_core.api.status import HistoryRef, TaskStatus
from research_core.api.task import ResearchTask
from research_core.kube.client import CONFIG_MAPS, ApiError, Object
from research_operator.context import Context
from research_operator.events import Event, post_event
from research_operator.task import forks, history, refusals, reports, states, status
from research_operator.task.states import TaskState

log = logging.getLogger(__name__)

_PAUSE = 0.1  # between tasks, so that thousands of finished ones cause no burst of requests
_GONE = states.stalled(
    Reason.REPORT_MISSING,
    "The report's ConfigMap was deleted, and Postgres no longer has the report. Restore one, or ask again.",
)


async def run(context: Context, *, on_missing: Callable[[str], None]) -> None:
    interval = seconds(context.settings.timing.sweep)
    while True:
        finished = [entry for entry in context.tasks if entry.value.phase.finished]
        began, pause = time.monotonic(), min(_PAUSE, interval / max(len(finished), 1))
        for number, entry in enumerate(finished, start=1):
            await asyncio.sleep(began + number * pause - time.monotonic())
            try:
                if await _needs_repair(context, entry.namespace, entry.value.body()["status"]):
                    on_missing(entry.uid)
            except ApiError as error:
                log.warning("Could not look for the report of %s/%s: %s", entry.namespace, entry.name, error)
        await asyncio.sleep(began + interval - time.monotonic())


async def _needs_repair(context: Context, namespace: str, shown: Object) -> bool:
    is_unready = any((it["type"], it["status"]) == ("Ready", "False") for it in shown.get("conditions", []))
    if "report" in shown and is_unready:  # its ConfigMap may have been put back
        return True
    names = (shown.get(part, {}).get("configMap") for part in ("report", "history"))
    return any([await _is_missing(context, namespace, name, cached=True) for name in names])


async def _is_missing(context: Context, namespace: str, name: str | None, *, cached: bool = False) -> bool:
    if name is None:
        return False
    metadata = await context.kube.metadata(CONFIG_MAPS, namespace, name, cached=cached)
    return metadata is None or TASK_LABEL not in metadata.get("labels", {})


async def repair(context: Context, task: ResearchTask) -> TaskStatus:
    """The task's status once all that can be published again has been. The rest waits for the next sweep."""
    new, namespace, now = task.status, task.metadata.namespace, context.now()
    thread, event = await forks.thread_of(context, task), None
    problem: TaskState | None = None
    try:
        if new.report and await _is_missing(context, namespace, new.report.config_map):
            problem = _GONE
            outcome = await reports.publish(context, task, thread.thread_id) if thread else None
            if outcome and outcome.report:
                new, problem = new.model_copy(update={"report": outcome.report}), None
                event = Event("Republished", "The report's ConfigMap was gone, and is made again.")
        lacks_history = new.history and await _is_missing(context, namespace, new.history.config_map)
        if thread and lacks_history and (steps := await history.publish(context, task, thread.thread_id)):
            new = new.model_copy(update={"history": HistoryRef(config_map=steps.name)})
    except ApiError as error:
        if not refusals.is_refusal(error):
            raise
        log.warning("Not published again: %s", error)
        problem = problem and refusals.explain(error, "the report's ConfigMap")
    if problem:
        new = status.with_condition(new, "Ready", "False", problem.reason, problem.message, now)
        event = Event(problem.reason, problem.message, warning=True) if new != task.status else None
    elif new.report:
        new = status.with_condition(new, "Ready", "True", new.reason or "", new.message or "", now)
    if event:
        await post_event(context.kube, task.metadata, event, now)
    return new
