"""Which report a watch refreshes next. Pure, and shared by the operator and `kubectl research trigger`.

A watch is a schedule with `report: Changes`. Each run refreshes the one before, so their reports form a
chain. The chain is worked out anew from the tasks that exist, so a failed or deleted one leaves no gap.
"""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from research_core.api.reasons import Reason
from research_core.api.schedule import ResearchSchedule
from research_core.api.status import QUESTION_LENGTH, Phase
from research_core.api.task import ResearchTask, TaskSpec
from research_core.kube.client import Object
from research_core.kube.schedules import WATCH_ANNOTATION, RunBasis, is_run_of, question_hash, reissue_of
from research_core.kube.tasks import parse
from research_core.text import clean

SOURCE_FAILURES = (Reason.SOURCE_NOT_FOUND, Reason.NOTHING_TO_REFRESH)
"""A run that fails for one of these could not use the task in its `from`."""

_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Chain:
    last_report: str | None
    """The last good report. None if the next run has to be the template as it is."""
    excluded: Sequence[str] = ()
    """Pages that a reissue left out, and that the last good report may still cite."""
    unfinished: Sequence[str] = ()
    """The runs and reissues whose reports are yet to join the chain."""
    newest: str | None = None
    """The task that will have the last good report if all unfinished ones succeed."""
    needed: frozenset[str] = frozenset()
    """The tasks that must not be deleted."""
    unrefreshable: Sequence[str] = ()
    problem: str | None = None
    """Why there is nothing to go on from, not even the template's `from`."""

    @property
    def basis(self) -> RunBasis:
        return RunBasis(self.last_report, self.excluded)


def chain_of(schedule: ResearchSchedule, tasks: Iterable[Object]) -> Chain:
    """`tasks` has the schedule's own, the one in its template's `from`, and that one's reissues."""
    related = _RelatedTasks(schedule, tasks)
    members = sorted(filter(related.is_member, related.tasks.values()), key=related.freshness)
    reports = [task for task in members if task.status.has_report]
    unfinished = [task for task in members if not task.status.finished]
    unrefreshable = related.unrefreshable(reports)
    usable = [task for task in reports if _name(task) not in unrefreshable]

    problem = None if usable else related.problem(unrefreshable)
    last = usable[-1] if usable else None if problem else related.first_report
    excluded = {url for task in related.lineage(last) for url in task.spec.excluded_urls} if last else set()
    # A run that was under way during a reissue goes on from the report that still has those pages.
    missed = [
        task
        for task in reports
        if last and related.is_reissue(task) and not excluded >= set(task.spec.excluded_urls)
    ]
    awaited = [_origin(task) for task in [*related.runs, *unfinished] if not task.status.finished]
    needed = [_name(usable[-1]) if usable else related.start, *map(_name, missed), *awaited]
    newest = max([*usable, *unfinished], key=related.freshness, default=last)
    return Chain(
        last_report=_name(last) if last else None,
        excluded=[url for task in missed for url in task.spec.excluded_urls if url not in excluded],
        unfinished=[_name(task) for task in unfinished],
        newest=_name(newest) if newest else None,
        needed=frozenset(filter(None, needed)),
        unrefreshable=sorted(unrefreshable),
        problem=problem,
    )


class _RelatedTasks:
    """The tasks around one watch, and how they descend from each other."""

    def __init__(self, schedule: ResearchSchedule, bodies: Iterable[Object]) -> None:
        self._status, self._template = schedule.status, schedule.spec.task_template.spec
        self._question = question_hash(self._template)
        origin = self._template.from_
        self.start = origin.task if origin else None
        """The task in the template's `from`."""
        self._refreshes_start = self._template.is_refresh
        self.tasks: dict[str, ResearchTask] = {}
        self._own: set[str] = set()
        self._reissues: set[str] = set()
        for body in bodies:
            name = body["metadata"]["name"]
            is_own, is_reissue = is_run_of(schedule.metadata.uid, body), reissue_of(body) is not None
            if body["metadata"].get("deletionTimestamp") or not (is_own or is_reissue or name == self.start):
                continue
            with contextlib.suppress(ValidationError):  # the operator cannot run such a task either
                self.tasks[name] = parse(ResearchTask, body)
                self._own |= {name} if is_own else set()
                self._reissues |= {name} if is_reissue else set()

    @property
    def runs(self) -> list[ResearchTask]:
        return [task for name, task in self.tasks.items() if name in self._own]

    @property
    def first_report(self) -> ResearchTask | None:
        return self.tasks.get(self.start or "") if self._refreshes_start else None

    def is_reissue(self, task: ResearchTask) -> bool:
        return _name(task) in self._reissues

    def source(self, task: ResearchTask) -> ResearchTask | None:
        """The task in its `from`, unless that was deleted and a newer task has taken the name."""
        source = self.tasks.get(_origin(task) or "")
        return None if source is None or _created(source) > _created(task) else source

    def lineage(
        self, task: ResearchTask, through: Callable[[ResearchTask], bool] = lambda _: True
    ) -> list[ResearchTask]:
        """The task, its source and so on, as far as they exist, up to the first that is not `through`."""
        found = {_name(task): task}
        while through(task) and (source := self.source(task)) and _name(source) not in found:
            found[_name(source)] = task = source
        return list(found.values())

    def is_member(self, task: ResearchTask) -> bool:
        """Whether its report answers the question that the template asks now."""
        if _name(task) == self.start:
            return False
        return self._reissues_the_start(task) or (_name(task) in self._own and self._is_on_topic(task))

    def _reissues_the_start(self, task: ResearchTask) -> bool:
        return self._refreshes_start and any(
            self.is_reissue(it)
            and _origin(it) == self.start
            and (self.first_report is None or self.source(it) is not None)
            for it in self.lineage(task, self.is_reissue)
        )

    def _is_on_topic(self, task: ResearchTask) -> bool:
        """Compare the question's hash on the run or, if it has none, on the report that it revises."""

        def is_unmarked_revision(it: ResearchTask) -> bool:
            return it.spec.revises_report and WATCH_ANNOTATION not in it.metadata.annotations

        lineage = self.lineage(task, is_unmarked_revision)
        for it in lineage:
            if question := it.metadata.annotations.get(WATCH_ANNOTATION):
                return question == self._question
            # A run without the hash dates from `report: Full`, when each run's spec was the template.
            if question_hash(self._as_made(it)) == self._question:
                return True
        # If the report that the oldest one revises is deleted, only its status still has the question.
        oldest, prompt = lineage[-1], self._template.prompt
        if prompt is None or not is_unmarked_revision(oldest):
            return False
        return oldest.status.question == clean(prompt)[:QUESTION_LENGTH]

    def _as_made(self, run: ResearchTask) -> TaskSpec:
        """The run's spec without later edits of its plan, which do not make it another question."""
        editable = ("plan", "outline", "words") if run.metadata.generation > 1 else ()
        return run.spec.model_copy(update={field: getattr(self._template, field) for field in editable})

    def freshness(self, task: ResearchTask) -> tuple[datetime, int, datetime, datetime, str]:
        """Sorts the freshest last. A reissue reads nothing again, so it comes just after its source."""
        reissues = self.lineage(task, self.is_reissue)
        original = reissues[-1]
        # If a reissue's source is deleted, only status.lastReport can show that it was the latest report.
        is_known = self._status.last_report in {_origin(original), *map(_name, reissues)}
        if self._reissues_the_start(task) or (self.is_reissue(original) and not is_known):
            read_at = _EARLIEST
        else:
            read_at = _ended(original)
        # Times are in whole seconds, so descent settles a tie.
        return read_at, len(self.lineage(task)), _ended(task), _created(task), _name(task)

    def unrefreshable(self, reports: Sequence[ResearchTask]) -> set[str]:
        """The reports that exist, and that a run could not start from."""
        sources = (self.source(run) for run in self.runs if run.status.reason in SOURCE_FAILURES)
        found = {_name(source) for source in sources if source and source.status.has_report}
        found |= set(self._status.unrefreshable or []) & self.tasks.keys()
        read_at = {_name(task): self.freshness(task)[0] for task in reports}
        if self.start is None and (lost := [time for name, time in read_at.items() if name in found]):
            # Postgres has probably lost the older ones too, and trying each would cost a run.
            found |= {name for name, time in read_at.items() if time < max(lost)}
        return found

    def problem(self, unrefreshable: set[str]) -> str | None:
        if self.start is None:
            return None
        if (start := self.tasks.get(self.start)) is None:
            state = "does not exist"
        elif self.start in unrefreshable:
            state = "has lost its research in Postgres"
        elif self._refreshes_start and start.status.phase is Phase.FAILED:
            state = "failed, so it has no report"
        else:
            return None
        return (
            f"The task {self.start}, which the template's `from` names, {state}, and no run has left a "
            "report to refresh. Name another task there, or give the template a prompt in its place."
        )


def _name(task: ResearchTask) -> str:
    return task.metadata.name


def _origin(task: ResearchTask) -> str | None:
    return task.spec.from_.task if task.spec.from_ else None


def _created(task: ResearchTask) -> datetime:
    return task.metadata.creation_timestamp or _EARLIEST


def _ended(task: ResearchTask) -> datetime:
    return (task.status.completion_time or _created(task)) if task.status.finished else _LATEST
