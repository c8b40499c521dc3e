import re
from typing import Any

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.verb import verb


@verb
@options.task_argument
@click.option("--to", required=True, metavar="STEP", help="A step from `history`, or a checkpoint id.")
@options.spec_options
@options.start_options(watch=False)
async def rewind(cluster: Cluster, task: str, to: str, **flags: Any) -> None:
    """Start a new task from an earlier step.

    NAME stays as it is. The new task has its profile and, afresh, its budget.
    """
    from research_cli.starting import start_from

    tasks = await cluster.tasks()
    source = await tasks.get(task)
    checkpoint = to
    if re.fullmatch("-?[0-9]{1,9}", to):
        checkpoints = {step.step: step.checkpoint_id for step in await tasks.history(source)}
        if int(to) not in checkpoints:
            raise Failure(f"{task} has no step {to}. To list its steps: {cluster.command('history', task)}")
        checkpoint = checkpoints[int(to)]
    await start_from(cluster, source, flags, checkpoint=checkpoint)
