"""Create, read and change a namespace's tasks, and read what they publish."""

import contextlib
import json
import logging
from collections.abc import AsyncGenerator, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from research_core.api.base import Model, explain
from research_core.api.evidence import Evidence
from research_core.api.inheritance import brief_of
from research_core.api.published import Step
from research_core.api.status import QUESTION_LENGTH
from research_core.api.task import ResearchTask, Sources, TaskSpec
from research_core.kube import artifacts
from research_core.kube.client import CONFIG_MAPS, TASKS, ApiError, Kube, Object
from research_core.kube.manifests import manifest

if TYPE_CHECKING:
    from research_core.report.publication import Publication

log = logging.getLogger(__name__)

M = TypeVar("M", bound=Model)


class NotPublishedError(Exception):
    """The task exists, but has no such file, or none yet. The message says why."""


def parse(model: type[M], body: object) -> M:
    """Read what the operator wrote, passing over the fields that a newer one may have added."""
    return model.model_validate(body, extra="ignore")


def parse_each(model: type[M], bodies: Iterable[Object]) -> list[M]:
    """Parse a list of objects. One that cannot be read is logged and left out, so the others are shown."""
    found = []
    for body in bodies:
        try:
            found.append(parse(model, body))
        except ValidationError as error:
            metadata = body["metadata"]
            log.warning("not listing %s/%s: %s", metadata.get("namespace"), metadata["name"], explain(error))
    return found


def is_origin(made: datetime | None, task: ResearchTask) -> bool:
    """Whether the task named in `from`, created at `made`, is the source, and not a reuse of its name."""
    copied = task.status.start_time
    return not (made and copied and made > copied)


def with_question(task: ResearchTask, question: str) -> ResearchTask:
    status = task.status.model_copy(update={"question": question[:QUESTION_LENGTH]})
    return task.model_copy(update={"status": status})


class Tasks:
    """Every method raises ApiError when the API server refuses: with status 404 for a missing task."""

    def __init__(self, kube: Kube, namespace: str) -> None:
        self.kube = kube
        self.namespace = namespace

    async def get(self, name: str) -> ResearchTask:
        return parse(ResearchTask, await self.kube.request("GET", TASKS.path(self.namespace, name)))

    async def create(
        self,
        spec: TaskSpec,
        name: str | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> ResearchTask:
        body = manifest(spec, name, labels=labels, annotations=annotations)
        return parse(ResearchTask, await self.kube.create(TASKS, self.namespace, body, dry_run=dry_run))

    async def lineage(self, task: ResearchTask) -> AsyncGenerator[ResearchTask]:
        """The task, the one that it was made `from`, and so on, as far as they still exist."""
        visited: set[str] = set()
        while task.metadata.name not in visited:
            visited.add(task.metadata.name)
            yield task
            origin = task.spec.from_
            if body := origin and await self.kube.get(TASKS, self.namespace, origin.task):
                earlier = parse(ResearchTask, body)
                task = earlier if is_origin(earlier.metadata.creation_timestamp, task) else task

    async def inheritance(self, task: ResearchTask) -> Sources:
        """The `use` and `documents` that a task hands on, as far as the tasks before it still exist."""
        sources = brief_of([it.spec async for it in self.lineage(task)]).get("sources", {})
        return Sources.model_validate({key: sources[key] for key in sources.keys() & {"use", "documents"}})

    async def with_question(self, task: ResearchTask) -> ResearchTask:
        """Fill in an inherited question that the status lacks, as in a new task or one of release 0.1.0."""
        with contextlib.suppress(ApiError):  # a caller may have the right to read only this task
            async with contextlib.aclosing(self.lineage(task)) as lineage:
                async for it in lineage:
                    if it.spec.prompt or it.status.question:
                        return task if it is task else with_question(task, it.question)
        return task

    async def patch(self, name: str, spec: Object, *, version: str = "") -> ResearchTask:
        """Merge `spec`, in its wire form, into the task's. None removes a field.

        With `version`, a task whose resourceVersion is another is refused with status 409.
        """
        body = {"spec": spec} | ({"metadata": {"resourceVersion": version}} if version else {})
        return parse(ResearchTask, await self.kube.patch(TASKS, self.namespace, name, body))

    async def report(self, task: ResearchTask | str) -> str:
        """report.md. Like the evidence and the history it is untrusted: clean it before printing."""
        return await self._file(task, artifacts.REPORT)

    async def changes(self, task: ResearchTask | str) -> str:
        """changes.md, which only a refresh or a reissue has."""
        return await self._file(task, artifacts.CHANGES)

    async def evidence(self, task: ResearchTask | str) -> Evidence:
        return parse(Evidence, await self._json(task, artifacts.EVIDENCE))

    async def evidence_if_any(self, task: ResearchTask) -> Evidence:
        """Empty if none is published, since a report can be shown without its evidence."""
        try:
            return await self.evidence(task)
        except NotPublishedError:
            return Evidence()

    async def publication(
        self, task: ResearchTask, markdown: str, *, with_passages: bool = False
    ) -> "Publication":
        """`markdown` is the task's report."""
        # Imported when used, since it brings a Markdown parser that most commands do without.
        from research_core.report.publication import Publication

        question = (await self.with_question(task)).question
        return Publication(question, markdown, await self.evidence_if_any(task), with_passages)

    async def history(self, task: ResearchTask | str) -> list[Step]:
        """The published steps, oldest first."""
        return [parse(Step, step) for step in await self._json(task, artifacts.HISTORY)]

    async def _json(self, task: ResearchTask | str, file: str) -> Any:
        try:
            return json.loads(await self._file(task, file))
        except json.JSONDecodeError as error:
            raise artifacts.DamagedFileError(f"{file} is damaged: {error}") from None

    async def _file(self, task: ResearchTask | str, file: str) -> str:
        task = await self.get(task) if isinstance(task, str) else task
        name, status, what = task.metadata.name, task.status, file.partition(".")[0]
        reference = status.history if file == artifacts.HISTORY else status.report
        if reference is None or reference.config_map is None:
            if task.status.finished:
                why = status.message or f"it is {status.phase}"
                raise NotPublishedError(f"{name} has no published {what}: {why}")
            raise NotPublishedError(f"{name} has no {what} yet: it is {task.phase}")
        config_map = await self.kube.get(CONFIG_MAPS, self.namespace, reference.config_map)
        text = artifacts.unpack(config_map, file) if config_map else None
        if text is None:
            problem = f"holds no {file}" if config_map else "is missing"
            if not config_map and task.status.finished:
                problem += ". The operator publishes it again at its next sweep, if Postgres has it"
            raise NotPublishedError(f"{name} has no {what}: the ConfigMap {reference.config_map} {problem}")
        return text
