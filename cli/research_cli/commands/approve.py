from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.tasks_argument
@options.task_output_option
async def approve(cluster: Cluster, names: tuple[str, ...], output: str | None) -> None:
    """Approve a task's plan."""
    from research_cli.steering import steer
    from research_core.api.task import ResearchTask

    def objection(task: ResearchTask) -> str | None:
        return (
            f"{task.metadata.name} does not ask for approval" if task.spec.approval == "NotRequired" else None
        )

    await steer(cluster, names, {"approval": "Approved"}, done="approved", form=output, objection=objection)
