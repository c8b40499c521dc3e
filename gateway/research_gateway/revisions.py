"""Refreshes and reissues: start one, and read what it changed."""

from datetime import datetime

from research_core.api.budget import Budget
from research_core.api.changes import Changes
from research_core.api.task import ResearchTask, TaskSpec
from research_core.kube.client import TASKS, ApiError
from research_core.kube.manifests import spec_from
from research_core.kube.tasks import NotPublishedError, Tasks, is_origin
from research_gateway.problems import Problem


def require_report(task: ResearchTask, verb: str) -> None:
    if not task.status.has_report:
        why = "it failed" if task.status.finished else f"it is still {task.phase}"
        raise Problem(409, f"{task.metadata.name} has no report to {verb}: {why}")


def refresh_of(task: ResearchTask, budget: Budget | None = None) -> TaskSpec:
    """The spec of a refresh. If the task is still running, the refresh waits for it."""
    if task.status.finished:
        require_report(task, "refresh")
    return spec_from(task, budget=budget, refresh=True)


async def with_changes(tasks: Tasks, name: str) -> ResearchTask:
    """The task, unless it is one that will never have changes."""
    task = await tasks.get(name)
    if not task.may_have_changes:
        raise NotPublishedError(f"{name} has no changes: it is neither a refresh nor a reissue")
    return task


async def changes_of(tasks: Tasks, name: str) -> Changes:
    task = await with_changes(tasks, name)
    if not task.status.finished:
        raise NotPublishedError(f"{name} has no changes yet: it is {task.phase}")
    if (changes := (await tasks.evidence(task)).changes) is None:
        raise NotPublishedError(f"{name} has no changes: its evidence does not list them")
    return changes


async def is_gone(tasks: Tasks, earlier: str, task: ResearchTask) -> bool:
    """Whether the task that `task` goes back to is known to be deleted, even if another has its name now."""
    try:
        metadata = await tasks.kube.metadata(TASKS, tasks.namespace, earlier)
    except ApiError as error:
        if error.status == 401:
            raise
        return False
    return metadata is None or not is_origin(datetime.fromisoformat(metadata["creationTimestamp"]), task)
