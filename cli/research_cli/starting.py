"""Create a task, then watch it or leave it."""

from research_cli import output, specs
from research_cli.cluster import Cluster
from research_cli.specs import Flags
from research_core.api.task import ResearchTask
from research_core.kube.client import TASKS, Object
from research_core.kube.tasks import manifest, spec_from


async def start(cluster: Cluster, task: Object, flags: Flags) -> None:
    """`flags` holds those of `options.start_options`."""
    form = flags["output"]
    if cluster.namespace:
        task["metadata"]["namespace"] = cluster.namespace
    if flags["dry_run"] == "client":
        return output.write_task(task, form or "yaml")
    tasks = await cluster.tasks()
    task = await tasks.kube.create(TASKS, tasks.namespace, task, dry_run=flags["dry_run"] == "server")
    task["metadata"].pop("managedFields", None)
    if flags["dry_run"] == "server":
        return output.write_task(task, form or "yaml")
    if not flags["watch"]:
        return output.write_task(task, form, done="created")

    from research_cli.watching import watch

    return await watch(cluster, task["metadata"]["name"], form=form, timeout=flags["timeout"])


async def start_from(
    cluster: Cluster, source: ResearchTask, flags: Flags, *, checkpoint: str | None = None
) -> None:
    origin = {"task": source.metadata.name, "checkpoint": checkpoint}
    spec = specs.spec({**flags, "from_": origin}, spec_from(source))
    await start(cluster, manifest(spec, flags["name"]), flags)
