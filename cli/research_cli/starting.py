"""Create a task with its files, then watch it or leave it."""

from collections.abc import Sequence

from research_cli import files, output, specs
from research_cli.cluster import Cluster
from research_cli.errors import Failure, as_failure
from research_cli.specs import Flags
from research_core.api.task import WEB, ResearchTask, Sources, TaskSpec
from research_core.kube import uploads
from research_core.kube.client import Object
from research_core.kube.manifests import manifest, name_for, spec_from, subject_of
from research_core.kube.uploads import Upload


async def start(cluster: Cluster, task: Object, flags: Flags, attached: Sequence[Upload] = ()) -> None:
    """`flags` holds those of `options.start_options`."""
    form, dry_run = flags["output"], flags["dry_run"] in ("client", "server")
    if cluster.namespace:
        task["metadata"]["namespace"] = cluster.namespace
    if flags["dry_run"] != "client":
        task = await _create(cluster, task, attached, dry_run=dry_run)
        task["metadata"].pop("managedFields", None)
    if dry_run:
        if attached:
            output.remark("No file was uploaded, so a task made from this manifest would wait for its files.")
        return output.write_task(task, form or "yaml")
    if not flags["watch"]:
        return output.write_task(task, form, done="created")

    from research_cli.watching import watch

    return await watch(cluster, task["metadata"]["name"], form=form, timeout=flags["timeout"])


async def start_with_files(
    cluster: Cluster, spec: TaskSpec, flags: Flags, source: ResearchTask | None = None
) -> None:
    """Add --attach to the spec's documents, and both to those of `source`."""
    name, own = flags["name"] or name_for(subject_of(spec)), spec.sources or Sources()
    attached = uploads.prepare(name, files.read(flags.get("attach", ())))
    if added := [*own.config_maps, *(it.config_map for it in attached)]:
        earlier = await (await cluster.tasks()).inheritance(source) if source else Sources()
        with specs.validating():
            spec = uploads.with_documents(spec, [*earlier.config_maps, *added])
        if own.use is None and earlier.use is None:
            output.remark(f"With files, the web is not used. To search and read it too, add --use {WEB}.")
    await start(cluster, manifest(spec, name), flags, attached)


async def start_from(
    cluster: Cluster,
    source: ResearchTask,
    flags: Flags,
    *,
    checkpoint: str | None = None,
    refresh: bool = False,
) -> None:
    origin = {"task": source.metadata.name, "checkpoint": checkpoint, "refresh": refresh or None}
    spec = specs.spec({**flags, "from_": origin}, spec_from(source))
    await start_with_files(cluster, spec, flags, source)


async def _create(cluster: Cluster, task: Object, attached: Sequence[Upload], *, dry_run: bool) -> Object:
    tasks = await cluster.tasks()
    try:
        return await uploads.create(tasks.kube, tasks.namespace, task, attached, dry_run=dry_run)
    except BaseException as error:
        if not attached:
            raise
        outcome = " ".join(getattr(error, "__notes__", ["No task was created."]))
        if isinstance(error, Exception):
            failure = as_failure(error)
            raise Failure(f"{str(failure).rstrip('.')}. {outcome}", failure.status) from error
        output.remark(outcome)  # Ctrl-C, or another signal
        raise
