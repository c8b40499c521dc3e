"""What a client does with the tasks of one namespace. The plugin and the gateway share it."""

import asyncio
import contextlib
import json
import re
import secrets
import unicodedata
from collections.abc import AsyncGenerator, Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from research_core.api.base import API_VERSION, Model
from research_core.api.budget import Budget
from research_core.api.evidence import Evidence
from research_core.api.inheritance import brief_of
from research_core.api.published import Step
from research_core.api.status import QUESTION_LENGTH
from research_core.api.task import Origin, ResearchTask, Sources, TaskSpec
from research_core.kube import artifacts
from research_core.kube.client import CONFIG_MAPS, TASKS, ApiError, Kube, Object

if TYPE_CHECKING:
    from research_core.report.publication import Publication

M = TypeVar("M", bound=Model)

_STEM_LENGTH = 40
_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes' own, which spell no words
_FIRST_EVENT_SECONDS = 15
_LONGEST_PAUSE = 5.0


class NotPublishedError(Exception):
    """The task exists, but has no such file, or none yet. The message says why."""


def parse(model: type[M], body: object) -> M:
    """Read what the operator wrote, passing over the fields that a newer one may have added."""
    return model.model_validate(body, extra="ignore")


def is_origin(made: datetime | None, task: ResearchTask) -> bool:
    """Whether a task with the name in this one's `from`, made at that time, is not a later namesake."""
    copied = task.status.start_time
    return not (made and copied and made > copied)


def with_question(task: ResearchTask, question: str) -> ResearchTask:
    status = task.status.model_copy(update={"question": question[:QUESTION_LENGTH]})
    return task.model_copy(update={"status": status})


def name_for(text: str) -> str:
    """A fresh name that starts with the first words of `text`."""
    plain = unicodedata.normalize("NFKD", text[:500]).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", plain.replace("'", "")))
    if len(stem) > _STEM_LENGTH:
        stem = stem[: _STEM_LENGTH + 1].rsplit("-", 1)[0][:_STEM_LENGTH]
    suffix = "".join(secrets.choice(_SUFFIX_LETTERS) for _ in range(5))
    return f"{stem or 'research'}-{suffix}"


def manifest(
    spec: TaskSpec,
    name: str | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
) -> Object:
    """A task as a person would write it: no namespace, and no field that has its default."""
    metadata: Object = {"name": name or name_for(spec.prompt or (spec.from_.task if spec.from_ else ""))}
    if labels:
        metadata["labels"] = dict(labels)
    if annotations:
        metadata["annotations"] = dict(annotations)
    body = spec.model_dump(mode="json", exclude_defaults=True)
    return {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": metadata, "spec": body}


def spec_from(
    source: ResearchTask,
    *,
    checkpoint: str | None = None,
    prompt: str | None = None,
    budget: Budget | None = None,
    refresh: bool = False,
) -> TaskSpec:
    """The spec of a rewind (`checkpoint`), a follow-up (`prompt`), a `refresh`, or else a retry.

    The operator copies the brief. Usage starts at zero, so the source's budget is granted afresh,
    with whatever `budget` sets in its place.
    """
    spec = source.spec
    granted = (budget or Budget()).filled_from(spec.budget or Budget())
    return TaskSpec.model_validate(
        {
            "from": Origin(task=source.metadata.name, checkpoint=checkpoint, refresh=refresh or None),
            "prompt": prompt,
            "profile": spec.profile,
            "budget": granted if granted.wire() else None,
            # A copy must not slip past an approval that nobody has given.
            "approval": "Required" if spec.approval == "Required" else "NotRequired",
            "priority": spec.priority,
            "ttlSecondsAfterFinished": spec.ttl_seconds_after_finished,
            "deletionPolicy": spec.deletion_policy,
        }
    )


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
        """For showing a task whose status lacks its question: a brand-new one, or one of release 0.1.0."""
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

    async def follow(
        self, name: str, *, on_outage: Callable[[ApiError], None] | None = None
    ) -> AsyncGenerator[ResearchTask]:
        """The task now, and after each change. If the last state is not finished, it was deleted.

        Only the first read can fail for an outage. After that it waits, telling `on_outage`, and
        gives the state again once the API server is back.
        """
        last = await self.get(name)
        yield last
        failures = 0
        while not last.status.finished:
            try:
                async with contextlib.aclosing(self._states(name)) as states:
                    async for task in states:
                        if task is None or task.metadata.uid != last.metadata.uid:
                            return
                        if failures or task.metadata.resource_version != last.metadata.resource_version:
                            yield task
                        last, failures = task, 0
                        if task.status.finished:
                            return
            except ApiError as error:
                # An API server that is starting denies requests until it has loaded its roles and CRDs.
                starting = 0 < failures < 8 and error.status in (401, 403, 404)
                if not (error.unavailable or error.status == 410 or starting):
                    raise
                failures = failures + 1 if starting else min(failures + 1, 5)
                if on_outage and error.status != 410:
                    on_outage(error)
            await asyncio.sleep(min(0.2 * 2**failures, _LONGEST_PAUSE))

    async def _states(self, name: str) -> AsyncGenerator[ResearchTask | None]:
        """The states that one watch sees; None once the task is gone."""
        try:
            # A watch says nothing of a task that went before it began.
            read = await self.get(name)
        except ApiError as error:
            if error.status != 404 or error.details.get("name") != name:
                raise
            yield None
            return
        yield read
        events = self.kube.watch(TASKS, self.namespace, name)
        assert isinstance(events, AsyncGenerator)
        async with contextlib.aclosing(events):
            try:
                async with asyncio.timeout(_FIRST_EVENT_SECONDS):
                    event = await anext(events, None)
            except TimeoutError:
                return
            while event is not None:
                task = parse(ResearchTask, event[1])
                # The watch starts from the server's cache, which may be behind that read.
                if int(task.metadata.resource_version) > int(read.metadata.resource_version):
                    yield None if event[0] == "DELETED" else task
                event = await anext(events, None)

    async def report(self, task: ResearchTask | str) -> str:
        """report.md. Like the evidence and the history it is untrusted: clean it before printing."""
        return await self._file(task, artifacts.REPORT)

    async def changes(self, task: ResearchTask | str) -> str:
        """changes.md, which only a refresh or a reissue has."""
        return await self._file(task, artifacts.CHANGES)

    async def evidence(self, task: ResearchTask | str) -> Evidence:
        return parse(Evidence, json.loads(await self._file(task, artifacts.EVIDENCE)))

    async def evidence_if_any(self, task: ResearchTask) -> Evidence:
        """A report can be shown without its evidence."""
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
        return [parse(Step, step) for step in json.loads(await self._file(task, artifacts.HISTORY))]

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
