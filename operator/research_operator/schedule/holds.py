"""Keep the reports that watches need from a TTL, and from other schedules' history limits.

The answers come from the caches, not from status.lastReport alone: a run with a TTL of 0 expires before
its schedule's status can name it.
"""

from collections.abc import Callable

from pydantic import ValidationError

from research_core.api.schedule import ResearchSchedule
from research_core.kube.chain import chain_of
from research_core.kube.client import Object
from research_core.kube.schedules import is_run_of, is_watch, template_source
from research_core.kube.tasks import parse
from research_operator.cache import Cache, Entry, PackedTask
from research_operator.schedule.past_runs import past_runs
from research_operator.schedule.runs import Run


class Holds:
    def __init__(
        self,
        schedules: Cache[Object],
        tasks: Cache[PackedTask],
        *,
        on_release: Callable[[Entry[PackedTask]], None],
    ) -> None:
        self._schedules, self._tasks, self._on_release = schedules, tasks, on_release
        self._held: dict[str, set[str]] = {}
        """By a watch's UID, those of the tasks that would have been deleted but for it."""

    def tasks_of(self, schedule: Entry[Object]) -> list[Object]:
        """Its own, and for a watch the task in its template's `from` with that one's reissues."""
        found = {it.uid: it for it in self._tasks.owned_by(schedule.namespace, schedule.uid)}
        if start := _start_of(schedule):
            nearby = [it for it in self._tasks if it.namespace == schedule.namespace]
            names = {start}
            while reissues := {it.name for it in nearby if it.value.reissue_of in names} - names:
                names |= reissues
            found |= {it.uid: it for it in nearby if it.name in names}
        return [it.value.body() for it in found.values()]

    def watches_from(self, task: Entry[PackedTask]) -> list[Entry[Object]]:
        """Those whose template may lead to a task that is not their own."""
        return [
            it
            for it in self._schedules
            if it.namespace == task.namespace and it.uid != task.owner and (start := _start_of(it))
            if start == task.name or task.value.reissue_of
        ]

    def is_held(self, uid: str, *, by_others_only: bool = False) -> bool:
        """If so, `on_release` is called once that has ended."""
        if (task := self._tasks.get(uid)) is None:
            return False
        owner = None if by_others_only else self._schedules.get(task.owner or "")
        for schedule in [*([owner] if owner else []), *self.watches_from(task)]:
            if schedule.namespace == task.namespace and task.name in self._needed(schedule):
                self._held.setdefault(schedule.uid, set()).add(uid)
                return True
        return False

    def review(self, uid: str) -> None:
        """Release what a schedule that has changed or gone no longer needs."""
        if not (held := self._held.pop(uid, None)):
            return
        schedule = self._schedules.get(uid)
        needed = self._needed(schedule) if schedule else set()
        for task in filter(None, map(self._tasks.get, held)):
            if task.name in needed:
                self._held.setdefault(uid, set()).add(task.uid)
            else:
                self._on_release(task)

    def _needed(self, entry: Entry[Object]) -> set[str | None]:
        if not is_watch(entry.value):
            return set()
        try:
            schedule = parse(ResearchSchedule, entry.value)
        except ValidationError:
            return {(entry.value.get("status") or {}).get("lastReport"), template_source(entry.value)}
        tasks, listed = self.tasks_of(entry), schedule.status.past_runs or []
        chain = chain_of(schedule, tasks)
        runs = [Run.of(task) for task in tasks if is_run_of(entry.uid, task)]
        unlisted = (it.task for it in past_runs(schedule.status, runs, chain.last_report) if it not in listed)
        return {*chain.needed, schedule.status.last_report, *unlisted}


def _start_of(schedule: Entry[Object]) -> str | None:
    return template_source(schedule.value) if is_watch(schedule.value) else None
