"""Find the refreshes and reissues that supersede a report.

A task never learns of those that are made from it, so they are found by their `spec.from.task`.
"""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

from research_core.api.names import SCHEDULE_LABEL
from research_core.api.status import ChangeCounts, Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import TASKS, ApiError, Object
from research_core.kube.tasks import Tasks, is_origin, parse, parse_each

PAGE_SIZE, MOST_PAGES = 500, 4
"""How much of a namespace is read, where the API server cannot select tasks by their origin."""
_MOST_LOOKUPS = 10


@dataclass(frozen=True)
class Successor:
    task: ResearchTask
    read_at: datetime
    """When its sources were read. A reissue reads nothing again, so it is as fresh as the report it mends."""
    withdrawn: tuple[str, ...] = ()
    """The pages that it excludes, if only reissues lead to it. After a refresh this is empty."""


@dataclass(frozen=True)
class Successors:
    """What has become of a report. A task that failed replaces nothing, and is not here."""

    latest: ResearchTask | None
    """The newest report that goes back to it."""
    changes: ChangeCounts | None
    """The changes in `latest`, if it is the only newer version and so they are all that changed."""
    reissue: Successor | None
    """The newest reissue that has a report, or else one that is under way."""
    refreshing: ResearchTask | None
    is_complete: bool
    """False if there may be more."""


async def of(
    tasks: Tasks, task: ResearchTask, *, last_of_watch: str | None = None, thorough: bool = False
) -> Successors:
    """A caller who may not list tasks finds none. `thorough` reads a namespace of any size, if it must."""
    origins, found = _Origins(tasks, thorough), list[Successor]()
    try:
        # Go straight to the watch's last report, since the runs between may have been deleted.
        if last_of_watch and (last := await _if_later(tasks, last_of_watch, task)):
            found.append(Successor(last, _time_of(last)))
        async for it in _descendants(origins, task, through_runs=not last_of_watch):
            found.append(it)
    except ApiError as error:
        if error.status == 401:
            raise
        origins.is_complete = error.status == 403
    # Of two in one second, the one that was found later is further down the chain, and so the newer.
    newest_first = sorted(found, key=lambda it: (it.read_at, len(it.withdrawn), _time_of(it.task)))[::-1]
    reports = [it for it in newest_first if it.task.status.has_report]
    under_way = [it for it in newest_first if not it.task.status.finished]
    latest = reports[0].task if reports else None
    is_direct = latest and latest.spec.from_ and latest.spec.from_.task == task.metadata.name
    is_alone = len({it.task.metadata.uid for it in reports}) == 1
    return Successors(
        latest=latest,
        changes=latest.status.changes if latest and is_direct and is_alone else None,
        reissue=next((it for it in reports + under_way if it.withdrawn), None),
        refreshing=next((it.task for it in under_way if not it.withdrawn), None),
        is_complete=origins.is_complete,
    )


async def reissue_warning(tasks: Tasks, task: ResearchTask) -> str | None:
    """For someone who refreshes a report that has been reissued. Of the cluster's text it has only names."""
    if (reissue := (await of(tasks, task)).reissue) is None:
        return None
    old, new = task.metadata.name, reissue.task.metadata.name
    return (
        f"{old} was reissued as {new} without a withdrawn source, which a refresh of {old} may cite again. "
        f"To leave it out, refresh {new} instead."
    )


class _Origins:
    """The tasks that were made from a given one."""

    def __init__(self, tasks: Tasks, thorough: bool) -> None:
        self._tasks, self._thorough = tasks, thorough
        self._read: dict[str, list[Object]] | None = None
        self.is_complete = True

    async def made_from(self, source: ResearchTask) -> list[ResearchTask]:
        made = parse_each(ResearchTask, await self._naming(source.metadata.name))
        born = source.metadata.creation_timestamp
        return [it for it in made if is_origin(born, it) and not it.metadata.deletion_timestamp]

    async def _naming(self, name: str) -> list[Object]:
        if self._read is None:
            # Version 0 is answered from the API server's cache, where another would read all of etcd's tasks.
            params = {"fieldSelector": f"spec.from.task={name}", "resourceVersion": "0"}
            try:
                return list((await self._page(params))["items"])
            except ApiError as error:
                if error.status != 400:  # before Kubernetes 1.31, or with a CRD that does not offer the field
                    raise
            self._read = await self._by_origin()
        return self._read.get(name, [])

    async def _by_origin(self) -> dict[str, list[Object]]:
        found, after = defaultdict[str, list[Object]](list), ""
        for pages in count(1):
            page = await self._page({"limit": str(PAGE_SIZE), "continue": after})
            for body in page["items"]:
                if "from" in body["spec"] and "prompt" not in body["spec"]:
                    found[body["spec"]["from"]["task"]].append(body)
            after = page["metadata"].get("continue", "")
            if not after or (pages == MOST_PAGES and not self._thorough):
                break
        self.is_complete = not after
        return found

    async def _page(self, params: dict[str, str]) -> Object:
        return await self._tasks.kube.request("GET", TASKS.path(self._tasks.namespace), params=params)


async def _descendants(
    origins: _Origins, task: ResearchTask, *, through_runs: bool
) -> AsyncIterator[Successor]:
    """The task's own successors, then theirs, and so on, following the newest first."""
    first = Successor(task, _time_of(task))
    waiting, seen = [first], {task.metadata.uid}
    for _ in range(_MOST_LOOKUPS):
        if not waiting:
            return
        source = waiting.pop()
        for made in sorted(await origins.made_from(source.task), key=_time_of):
            if made.metadata.uid not in seen and (
                found := _successor(made, source, is_direct=source is first)
            ):
                seen.add(made.metadata.uid)
                yield found
                if through_runs or SCHEDULE_LABEL not in made.metadata.labels:
                    waiting.append(found)


def _successor(made: ResearchTask, source: Successor, *, is_direct: bool) -> Successor | None:
    """None for a follow-up, a rewind, or more research."""
    if (kind := made.revision_kind) == "reissue":
        pages = [*source.withdrawn, *made.spec.excluded_urls] if is_direct or source.withdrawn else []
        return Successor(made, source.read_at, tuple(dict.fromkeys(pages)))
    # A retry goes on with a refresh or a reissue that failed or was cut short.
    if made.spec.is_retry and not is_direct and source.task.status.phase is not Phase.SUCCEEDED:
        return Successor(made, source.read_at if source.withdrawn else _time_of(made), source.withdrawn)
    return Successor(made, _time_of(made)) if kind else None


async def _if_later(tasks: Tasks, name: str, task: ResearchTask) -> ResearchTask | None:
    body = await tasks.kube.get(TASKS, tasks.namespace, name) if name != task.metadata.name else None
    other = parse(ResearchTask, body) if body else None
    return other if other and _time_of(other) >= _time_of(task) else None


def _time_of(task: ResearchTask) -> datetime:
    return task.status.completion_time or task.metadata.creation_timestamp or datetime.now(UTC)
