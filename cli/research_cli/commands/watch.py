from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.task_argument
@options.timeout_option
@options.task_output_option
async def watch(cluster: Cluster, task: str, timeout: float | None, output: str | None) -> None:
    """Show a task's progress, then print its report.

    For a refresh or a reissue, it prints what changed.
    """
    from research_cli import watching

    await watching.watch(cluster, task, form=output, timeout=timeout)
