from typing import TYPE_CHECKING, Any

import click

from research_cli import completion, options, output
from research_cli.cluster import Cluster
from research_cli.verb import verb

if TYPE_CHECKING:
    from research_core.kube.client import Object
    from research_core.kube.schedules import RunBasis
    from research_core.kube.tasks import Tasks


@verb
@click.argument("schedule", metavar="NAME", shell_complete=options.offering(completion.schedules))
@options.start_options(watch=False)
async def trigger(cluster: Cluster, schedule: str, **flags: Any) -> None:
    """Run a schedule's task now.

    It starts even if the schedule is suspended or has a run in progress. For a watch
    (report: Changes) it refreshes the last good report, or waits for the run in progress and refreshes that.
    """
    from research_cli.starting import start
    from research_core.kube.client import SCHEDULES
    from research_core.kube.schedules import is_watch, triggered_task

    tasks = await cluster.tasks()
    found = await tasks.kube.request("GET", SCHEDULES.path(tasks.namespace, schedule))
    basis = await _basis(tasks, found) if is_watch(found) else None
    await start(cluster, triggered_task(found, flags["name"], basis), flags)


async def _basis(tasks: "Tasks", watch: "Object") -> "RunBasis | None":
    """Work out what to refresh from the tasks, since the watch's status may lag behind an edit or a run."""
    from research_core.api.names import SCHEDULE_LABEL, label_value
    from research_core.api.schedule import ResearchSchedule
    from research_core.kube.chain import chain_of
    from research_core.kube.client import TASKS, ApiError
    from research_core.kube.schedules import RunBasis, template_source
    from research_core.kube.tasks import parse

    # The task in the template's `from`, and its reissues, have no label to find them by.
    labels = "" if template_source(watch) else f"{SCHEDULE_LABEL}={label_value(watch['metadata']['name'])}"
    try:
        listed = [task async for task in tasks.kube.list(TASKS, tasks.namespace, labels=labels)]
    except ApiError as error:
        if error.status != 403:
            raise
        return None  # without the right to list tasks, the status has to do
    chain = chain_of(parse(ResearchSchedule, watch), listed)
    if chain.newest in chain.unfinished:
        output.remark(f"{chain.newest} has not finished. This run waits for it, and refreshes its report.")
    elif chain.problem:
        output.remark(chain.problem)
    return RunBasis(chain.newest, chain.excluded)
