"""Create a task with its files under the caller's token, and say in a caller's words why that failed."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from research_core.api.status import Phase
from research_core.api.task import ResearchTask, Sources, TaskSpec
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, TASKS, ApiError
from research_core.kube.manifests import manifest
from research_core.kube.tasks import Tasks, parse
from research_core.kube.uploads import Upload
from research_gateway import problems
from research_gateway.multipart import FILES, File
from research_gateway.problems import FieldError, Problem


async def create(
    tasks: Tasks, spec: TaskSpec, name: str, annotations: Mapping[str, str], files: Sequence[File]
) -> None:
    if attached := uploads.prepare(name, _arranged(files, (it for it, _ in files))):
        listed = [*await _documents(tasks, spec), *(it.config_map for it in attached)]
        spec = uploads.with_documents(spec, listed)
    await uploads.create(tasks.kube, tasks.namespace, manifest(spec, name, annotations=annotations), attached)


async def complete(tasks: Tasks, task: ResearchTask, files: Sequence[File]) -> None:
    """Send a repeated request's missing parts. The first may still be sending them, or have died half way."""
    names = uploads.file_names(task.metadata.annotations)
    has_run = (
        task.status.finished or task.status.phase is Phase.RUNNING
    )  # then its parts came, and may be deleted
    if has_run or sorted(names.values()) != sorted(name for name, _ in files):
        return
    attached = [Upload(it, *file) for it, file in zip(names, _arranged(files, names.values()), strict=True)]
    if not await uploads.complete(tasks.kube, tasks.namespace, task.wire(), attached):
        raise Problem(409, f"this request already made the task {task.metadata.name}, which was just deleted")


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn a refusal that concerns the files into a Problem that names the field `files`."""
    try:
        yield
    except uploads.Refused as error:
        raise Problem.naming([(FILES, str(error))], 413) from None
    except uploads.NoRoom as error:
        raise _about_files(Problem(403, f"{error.summary}. {_leftovers(error)}")) from None
    except ApiError as error:
        if error.status == 403 and error.details.get("kind") == CONFIG_MAPS.plural:
            raise _about_files(problems.of(error)) from None
        if error.unavailable and (left := _leftovers(error)):
            problem = problems.of(error)
            raise Problem(problem.status, f"{str(problem).rstrip('.')}. {left}") from None
        raise


def _about_files(problem: Problem) -> Problem:
    problem.errors = [FieldError(field=FILES, message=str(problem))]
    return problem


def _leftovers(error: Exception) -> str:
    """What a failed upload could not undo."""
    return " ".join(note for note in getattr(error, "__notes__", []) if note != uploads.UNDONE)


async def _documents(tasks: Tasks, spec: TaskSpec) -> list[str]:
    """The ConfigMaps that the task would have without the files, its own or inherited."""
    sources = spec.sources or Sources()
    if sources.documents is not None or spec.from_ is None:
        return sources.config_maps
    origin = await tasks.kube.get(TASKS, tasks.namespace, spec.from_.task)
    return (await tasks.inheritance(parse(ResearchTask, origin))).config_maps if origin else []


def _arranged(files: Sequence[File], names: Iterable[str]) -> list[File]:
    """Sort by `names`, and files of one name by content, since a repeat may send them in another order."""
    contents = defaultdict[str, list[bytes]](list)
    for name, content in sorted(files):
        contents[name].append(content)
    return [(name, contents[name].pop()) for name in names]
