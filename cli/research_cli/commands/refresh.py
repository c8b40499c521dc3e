from typing import Any

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.output import remark
from research_cli.verb import verb


@verb
@options.task_argument
@options.spec_options
@options.start_options(watch=False)
async def refresh(cluster: Cluster, task: str, **flags: Any) -> None:
    """Bring a report up to date, and say what changed.

    A new task reads the sources of NAME again and repeats its searches, with its profile and, afresh, its
    budget. With --watch it ends by printing the changes; `report` prints the whole new report.
    """
    from research_cli.starting import start_from
    from research_core.api.status import Phase
    from research_core.kube.successors import reissue_warning
    from research_core.kube.watches import Watches

    tasks = await cluster.tasks()
    source = await tasks.get(task)
    if not source.status.finished:
        phase, wait = source.phase, cluster.command("watch", task)
        raise Failure(f"{task} has no report to refresh yet: it is {phase}. To wait for it: {wait}")
    if source.status.phase is Phase.FAILED:
        again = cluster.command("retry", task)
        raise Failure(f"{task} has no report to refresh: it failed. To go on from there: {again}")
    if source.status.report is None:
        raise Failure(f"{task} has no report to refresh: it finished without one")
    if warning := await reissue_warning(tasks, source):
        remark(f"warning: {warning}")
    if watch := await Watches(tasks.kube, tasks.namespace).leading_from(source):
        name = watch.metadata.name
        remark(
            f"The watch {name} goes on from {task}, not from this refresh, and will tell of the same "
            f"changes. To run the watch now: {cluster.command('trigger', name)}"
        )
    await start_from(cluster, source, flags, refresh=True)
