"""Change the spec of a task that has not finished."""

from collections.abc import Callable, Sequence

from research_cli import output
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_core.api.task import ResearchTask
from research_core.kube.client import Object


async def steer(
    cluster: Cluster,
    names: Sequence[str],
    change: Object,
    *,
    done: str,
    form: str | None,
    objection: Callable[[ResearchTask], str | None] = lambda _: None,
) -> None:
    """Every task is checked before any is changed, so that a typo changes nothing."""
    tasks = await cluster.tasks()
    for name in names:
        task = await tasks.get(name)
        if task.status.finished:
            again = cluster.command("retry", name)
            raise Failure(f"{name} has finished ({task.status.phase}). To go on from there: {again}")
        if problem := objection(task):
            raise Failure(problem)
    if form in ("json", "yaml") and len(names) > 1:
        items = [(await tasks.patch(name, change)).wire() for name in names]
        return output.write_data({"apiVersion": "v1", "kind": "List", "items": items}, form)
    for name in names:
        output.write_task((await tasks.patch(name, change)).wire(), form, done=done)
    return None
