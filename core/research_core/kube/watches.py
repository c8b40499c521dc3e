"""Watches: the schedules of a namespace that keep a report up to date, with `report: Changes`."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

from research_core.api.base import API_VERSION, GROUP
from research_core.api.names import SCHEDULE_LABEL, child_name, label_value
from research_core.api.schedule import ResearchSchedule
from research_core.api.status import QUESTION_LENGTH
from research_core.api.task import ResearchTask
from research_core.kube.client import SCHEDULES, TASKS, ApiError, Kube, Object
from research_core.kube.manifests import spec_from
from research_core.kube.rights import unless_forbidden
from research_core.kube.schedules import is_watch, owner_of, triggered_task
from research_core.kube.tasks import parse, parse_each
from research_core.text import one_line

Cadence = Literal["daily", "weekly", "monthly"]
DEFAULT_CADENCE: Cadence = "weekly"
QUESTION_ANNOTATION = f"{GROUP}/question"
"""On a watch, whose template has no prompt and whose first report may be deleted."""
REPORTS_KEPT = 30
FAILURES_KEPT = 3

_NAME_LENGTH = 49  # leaves room for a run's date and time within a label's 63 characters
_LAST_DAY_OF_EVERY_MONTH = 28


def cron(cadence: Cadence, start: datetime) -> str:
    """Run at the time of `start`, so that the first run is a whole period away and watches are spread out."""
    start = start.astimezone(UTC)
    day = min(start.day, _LAST_DAY_OF_EVERY_MONTH) if cadence == "monthly" else "*"
    weekday = start.isoweekday() % 7 if cadence == "weekly" else "*"
    return f"{start.minute} {start.hour} {day} * {weekday}"


def name_of(task: ResearchTask) -> str:
    """The same for every request to watch this task, so the API server settles a race between two."""
    digest = sha256(task.metadata.uid.encode()).hexdigest()[:5]
    stem = task.metadata.name[: _NAME_LENGTH - len(f"-watch-{digest}")].rstrip(".-")
    return f"{stem}-watch-{digest}"


def manifest(task: ResearchTask, cadence: Cadence, now: datetime) -> Object:
    # The history limit clears old runs away. A TTL could delete the report that the next one needs.
    spec = spec_from(task, refresh=True).model_copy(update={"ttl_seconds_after_finished": None})
    question = one_line(task.question, QUESTION_LENGTH)
    return {
        "apiVersion": API_VERSION,
        "kind": "ResearchSchedule",
        "metadata": {"name": name_of(task), "annotations": {QUESTION_ANNOTATION: question}},
        "spec": {
            "schedule": cron(cadence, now),
            "report": "Changes",
            "concurrencyPolicy": "Forbid",
            "successfulTasksHistoryLimit": REPORTS_KEPT,
            "failedTasksHistoryLimit": FAILURES_KEPT,
            "taskTemplate": {"spec": spec.model_dump(mode="json", exclude_defaults=True)},
        },
    }


def starts_from(watch: ResearchSchedule, task: ResearchTask) -> bool:
    """Whether the watch's template names this task, and not one that had its name before."""
    origin, made = watch.spec.task_template.spec.from_, task.metadata.creation_timestamp
    if origin is None or origin.task != task.metadata.name:
        return False
    reported = [run.time for run in watch.status.past_runs or [] if run.phase != "Failed"]
    began = watch.metadata.creation_timestamp
    # Until the watch has a report of its own, it takes whichever task has the name.
    return not (made and began and reported and made > max(began, min(reported)))


def may_vanish(task: ResearchTask) -> bool:
    """Whether a TTL or a schedule's history limit will delete it."""
    return task.spec.ttl_seconds_after_finished is not None or SCHEDULE_LABEL in task.metadata.labels


class Watches:
    """Every method raises ApiError when the API server refuses: with status 404 for a missing watch."""

    def __init__(self, kube: Kube, namespace: str) -> None:
        self.kube = kube
        self.namespace = namespace

    async def get(self, name: str) -> ResearchSchedule:
        body = await self.kube.request("GET", SCHEDULES.path(self.namespace, name))
        if not _is_watch(body):
            why = "has been ended" if _is_ending(body) else "is a schedule of full reports, and no watch"
            raise ApiError(404, "NotFound", f"{name} {why}", {"name": name})
        return parse(ResearchSchedule, body)

    async def all(self) -> list[ResearchSchedule]:
        bodies = [body async for body in self.kube.list(SCHEDULES, self.namespace) if _is_watch(body)]
        return parse_each(ResearchSchedule, bodies)

    async def of(self, task: ResearchTask) -> ResearchSchedule | None:
        """The watch that the task is a run of, or else one that starts from it."""
        watches = await self.all()
        if SCHEDULE_LABEL in task.metadata.labels:
            owner = owner_of(await self.kube.metadata(TASKS, self.namespace, task.metadata.name) or {})
            if own := next((it for it in watches if it.metadata.uid == owner), None):
                return own
        name = task.metadata.name
        return next((it for it in watches if it.status.last_report == name or starts_from(it, task)), None)

    async def runs(self, name: str = "", *, cached: bool = True) -> list[Object]:
        """The tasks with this schedule's label, or with any schedule's. `owner_of` says whose each is."""
        labels = f"{SCHEDULE_LABEL}={label_value(name)}" if name else SCHEDULE_LABEL
        # The API server's cache may be a moment behind, but otherwise it reads all of etcd's tasks.
        params = {"labelSelector": labels} | ({"resourceVersion": "0"} if cached else {})
        found = await self.kube.request("GET", TASKS.path(self.namespace), params=params)
        return list(found["items"])

    async def start(self, task: ResearchTask, cadence: Cadence) -> tuple[ResearchSchedule, bool]:
        """The task's one watch, and whether this call made it."""
        with unless_forbidden():  # without the right to list, the name still prevents a second watch
            if known := await self.of(task):
                return known, False
        try:
            body = await self.kube.create(
                SCHEDULES, self.namespace, manifest(task, cadence, datetime.now(UTC))
            )
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            return await self._made_meanwhile(name_of(task)), False
        if may_vanish(task):
            await self._run_at_once(body)
        return parse(ResearchSchedule, body), True

    async def leading_from(self, task: ResearchTask) -> ResearchSchedule | None:
        """The watch whose next run would refresh this report, if the caller may know of it."""
        with unless_forbidden():
            return next((it for it in await self.all() if it.status.last_report == task.metadata.name), None)
        return None

    async def run_now(self, watch: ResearchSchedule, key: str) -> str:
        """The name of the run that is under way, or else of a new one. The same key makes no second."""
        if watch.status.active:
            return watch.status.active[0]
        name = child_name(watch.metadata.name, f"-manual-{sha256(key.encode()).hexdigest()[:6]}")
        body = await self.kube.request("GET", SCHEDULES.path(self.namespace, watch.metadata.name))
        try:
            await self.kube.create(TASKS, self.namespace, triggered_task(body, name))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
        return name

    async def pause(self, name: str, paused: bool) -> ResearchSchedule:
        await self.get(name)
        body = await self.kube.patch(SCHEDULES, self.namespace, name, {"spec": {"suspend": paused}})
        return parse(ResearchSchedule, body)

    async def end(self, name: str) -> None:
        """Delete the schedule alone. By default the cluster would delete its tasks, and their reports too."""
        watch = await self.get(name)
        options = {"propagationPolicy": "Orphan", "preconditions": {"uid": watch.metadata.uid}}
        await self.kube.request("DELETE", SCHEDULES.path(self.namespace, name), options)

    async def _made_meanwhile(self, name: str) -> ResearchSchedule:
        body = await self.kube.get(SCHEDULES, self.namespace, name)
        if body is None or _is_ending(body):
            raise ApiError(
                409, "Conflict", f"the earlier watch {name} is still being ended; try again shortly"
            )
        if not _is_watch(body):
            raise ApiError(409, "Conflict", f"this report's schedule {name} was changed, and is no watch now")
        return parse(ResearchSchedule, body)

    async def _run_at_once(self, schedule: Object) -> None:
        """Start the first refresh now. It copies the report, which may then be deleted without harm."""
        name, uid = schedule["metadata"]["name"], schedule["metadata"]["uid"]
        run = triggered_task(schedule, child_name(name, f"-first-{uid[:5]}"))
        try:
            await self.kube.create(TASKS, self.namespace, run)
        except ApiError as refusal:
            try:
                await self.kube.delete(SCHEDULES, self.namespace, name, uid=uid)
            except ApiError:
                refusal.add_note(f"The watch {name} was made, but its first refresh was not started.")
            raise


def _is_ending(body: Object) -> bool:
    return "deletionTimestamp" in body["metadata"]


def _is_watch(body: Object) -> bool:
    return is_watch(body) and not _is_ending(body)
