from typing import Any

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.verb import verb


@verb
@options.task_argument
@options.spec_options
@options.start_options(watch=False)
async def retry(cluster: Cluster, task: str, **flags: Any) -> None:
    """Retry a failed task, or top up a partial one.

    A new task goes on from the last step of NAME, with its profile and, afresh, its budget.
    """
    from research_cli.starting import start_from

    source = await (await cluster.tasks()).get(task)
    if not source.status.finished:
        branch = cluster.command("rewind", task, "--to", "STEP")
        raise Failure(f"{task} has not finished. To branch from it all the same: {branch}")
    await start_from(cluster, source, flags)
