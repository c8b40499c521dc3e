import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.task_argument
@click.argument("guidance", metavar="GUIDANCE")
@options.timeout_option
@options.task_output_option
async def replan(
    cluster: Cluster, task: str, guidance: str, timeout: float | None, output: str | None
) -> None:
    """Ask for a new plan, and print it.

    GUIDANCE says what to stress, assume or leave out; - reads it from stdin. It replaces earlier
    guidance and questions of your own. The new plan awaits approval.
    """
    from research_cli import specs
    from research_cli.planning import replanning

    await replanning.replan(cluster, task, specs.question(guidance), form=output, timeout=timeout)
