from typing import Any

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.task_argument
@click.argument("prompt", metavar="QUESTION")
@options.report_options
@options.source_options
@options.spec_options
@options.start_options(watch=False)
async def ask(cluster: Cluster, task: str, prompt: str, **flags: Any) -> None:
    """Ask a follow-up over a task's saved pages.

    A new task answers it, with the profile of NAME and, afresh, its budget. Files are added to those
    that NAME had. A QUESTION of - is read from stdin.
    """
    from research_cli import specs
    from research_cli.starting import start_from

    flags["prompt"] = specs.question(prompt, flags)
    source = await (await cluster.tasks()).get(task)
    await start_from(cluster, source, flags)
