from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.tasks_argument
@options.task_output_option
async def suspend(cluster: Cluster, names: tuple[str, ...], output: str | None) -> None:
    """Stop a task after its step and free its pod."""
    from research_cli.steering import steer

    await steer(cluster, names, {"suspend": True}, done="suspended", form=output)
