"""Ask for a new plan, wait for it and show it."""

import contextlib

from research_cli import output, specs
from research_cli.cluster import Cluster
from research_cli.errors import BAD_INPUT, Failure
from research_cli.progress.watched import WatchedTask
from research_core.api.reasons import Reason
from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.kube.following import follow
from research_core.text import clean, one_line

_ORDINARY = (Reason.STARTING, Reason.STOPPING, Reason.RUNNING, Reason.AWAITING_APPROVAL)


async def replan(
    cluster: Cluster, name: str, guidance: str, *, form: str | None, timeout: float | None
) -> None:
    if not clean(guidance).strip():
        raise Failure("the guidance must not be blank", BAD_INPUT)
    with specs.validating():
        patch = plans.replanning(guidance)
    tasks = await cluster.tasks()
    before = await tasks.get(name)
    if problem := plans.why_closed(before):
        raise Failure(f"cannot ask for a new plan: {problem}")
    task = await tasks.patch(name, patch)
    if task.metadata.generation == before.metadata.generation:
        output.remark("The task already has this guidance. Reword it to ask for another plan.")
    await show_next_plan(cluster, task, form=form, timeout=timeout)


async def show_next_plan(
    cluster: Cluster, edited: ResearchTask, *, form: str | None, timeout: float | None
) -> None:
    """Wait for the plan that answers the spec of `edited`."""
    goes_on = f"The planning goes on. To see the plan: {cluster.command('watch', edited.metadata.name)}"
    async with cluster.waiting(timeout, goes_on):
        task = edited if plans.on_offer(edited) else await _next_plan(cluster, edited)
    if refusal := plans.refusal(task):
        raise Failure(refusal)
    state = WatchedTask(task, cluster.command)
    if form:
        output.write_task(task.wire(), form)
    else:
        output.write("\n".join(state.plan_lines()))
    output.remark(state.advice())


async def _next_plan(cluster: Cluster, edited: ResearchTask) -> ResearchTask:
    name, said = edited.metadata.name, None
    output.remark("Waiting for the new plan.")
    async with contextlib.aclosing(follow(await cluster.tasks(), name)) as states:
        async for task in states:
            if task.metadata.uid != edited.metadata.uid:
                break
            if problem := plans.why_closed(task):
                detail = task.status.message if task.status.finished else ""
                raise Failure(f"no new plan came: {problem}. {detail or ''}")
            if task.spec.plan != edited.spec.plan:
                raise Failure(
                    f"someone else has changed the plan. To see it: {cluster.command('watch', name)}"
                )
            if plans.on_offer(task):
                return task
            if task.status.reason not in _ORDINARY and task.status.message not in (None, said):
                said = task.status.message
                output.remark(one_line(said or "", 2000))
    raise Failure(f"{name} was deleted before it had a new plan")
