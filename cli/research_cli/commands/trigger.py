from typing import Any

import click

from research_cli import completion, options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@click.argument("schedule", metavar="NAME", shell_complete=options.offering(completion.schedules))
@options.start_options(watch=False)
async def trigger(cluster: Cluster, schedule: str, **flags: Any) -> None:
    """Run a schedule's task now.

    It starts even if the schedule is suspended or has a run in progress.
    """
    from research_cli.starting import start
    from research_core.kube.client import SCHEDULES
    from research_core.kube.schedules import triggered_task

    tasks = await cluster.tasks()
    found = await tasks.kube.request("GET", SCHEDULES.path(tasks.namespace, schedule))
    await start(cluster, triggered_task(found, flags["name"]), flags)
