import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.tasks_argument
@click.option("--edit", is_flag=True, help="First change the plan in $KUBE_EDITOR or $EDITOR.")
@options.task_output_option
async def approve(cluster: Cluster, names: tuple[str, ...], edit: bool, output: str | None) -> None:
    """Approve a task's plan."""
    if edit:
        if len(names) > 1:
            raise click.UsageError("--edit takes one task.", click.get_current_context())
        from research_cli.planning.editing import edit_and_approve

        await edit_and_approve(cluster, names[0], form=output)
        return

    from research_cli.steering import steer
    from research_core.api.task import ResearchTask

    def objection(task: ResearchTask) -> str | None:
        return (
            f"{task.metadata.name} does not ask for approval" if task.spec.approval == "NotRequired" else None
        )

    await steer(cluster, names, {"approval": "Approved"}, done="approved", form=output, objection=objection)
