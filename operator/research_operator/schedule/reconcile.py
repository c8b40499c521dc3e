"""One pass over a schedule: observe, plan, make the run, write status, then Events and old tasks."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pydantic import ValidationError

from research_core import domains
from research_core.api.base import explain
from research_core.api.schedule import ResearchSchedule, ScheduleStatus
from research_core.api.task import Metadata
from research_core.kube.chain import chain_of
from research_core.kube.client import SCHEDULES, TASKS, ApiError, Kube, Object
from research_core.kube.schedules import is_run_of, is_watch, scheduled_name, scheduled_task, template_source
from research_core.kube.tasks import parse
from research_operator.events import Event, post_event
from research_operator.failures import Backoff
from research_operator.schedule.plan import ScheduleDecision, plan, surplus
from research_operator.schedule.reasons import Finding, Reason
from research_operator.schedule.runs import Run
from research_operator.schedule.status import new_findings, next_status, ready_condition

_AFTER_CONFLICT = timedelta(seconds=1)
_AFTER_REFUSAL = timedelta(seconds=30)


@dataclass
class _Pass:
    schedule: Object
    status: ScheduleStatus
    runs: list[Run]
    plan: ScheduleDecision
    surplus: Sequence[Run] = ()
    done: list[Finding] = field(default_factory=list)


async def reconcile(
    kube: Kube,
    schedule: Object,
    tasks: Sequence[Object],
    now: datetime,
    *,
    is_held: Callable[[str], bool] = lambda uid: False,
) -> datetime | None:
    """Say when to call again; a change to the schedule or to one of its `tasks` also calls for a pass.

    Both may come from a cache that lags. Raises ApiError when the pass should be retried.
    `is_held` says whether another schedule needs a task, which then outlasts the history limits.
    """
    current = _decide(schedule, tasks, now)
    if _needs_live_reads(current):
        # A stale cache could repeat a run, or overlook one that was made a moment ago.
        live = await kube.get(SCHEDULES, schedule["metadata"]["namespace"], schedule["metadata"]["name"])
        if live is None or live["metadata"]["uid"] != schedule["metadata"]["uid"]:
            return None
        current = _decide(live, await _refreshed(kube, live, tasks, current), now)
    if current.schedule["metadata"].get("deletionTimestamp"):
        return None
    current.surplus = [run for run in current.surplus if not is_held(run.uid)]

    if current.plan.start:
        await _start(kube, current, current.plan.start)
    failed = next((it for it in current.status.conditions if it.reason == Reason.RECONCILE_FAILED), None)
    if failed and current.surplus:  # deleting these may be what fails, so it stands until they are gone
        current.plan = replace(current.plan, ready=Finding(Reason.RECONCILE_FAILED, failed.message))
    if not await _write_status(kube, current, now):
        return now + _AFTER_CONFLICT
    # Only now, because until status is written a task is the one record of its run.
    for run in current.surplus:
        await kube.delete(TASKS, schedule["metadata"]["namespace"], run.name, uid=run.uid)

    if current.plan.next_time and current.plan.ready.reason is Reason.TASK_REFUSED:
        return min(current.plan.next_time, now + _AFTER_REFUSAL)
    return current.plan.next_time


async def show_failure(kube: Kube, schedule: Object, backoff: Backoff, now: datetime) -> None:
    """Put a failed pass into an Event and the status. The next good pass clears it."""
    finding = Finding(Reason.RECONCILE_FAILED, f"{backoff.failure.reason}: {backoff.failure.message}")
    if not backoff.has_event:
        backoff.has_event = True
        await _post_event(kube, schedule, finding, now)
    with contextlib.suppress(ApiError, ValidationError):  # this may be just what failed
        # The pass may have written the status before it failed.
        live = await kube.request(
            "GET", SCHEDULES.path(*(schedule["metadata"][key] for key in ("namespace", "name")))
        )
        old = parse(ScheduleStatus, live.get("status") or {})
        ready = ready_condition(old, finding, generation=live["metadata"]["generation"], now=now)
        if ready not in old.conditions:
            conditions = [ready, *(it for it in old.conditions if it.type != ready.type)]
            new = old.model_copy(update={"conditions": conditions})
            await kube.replace(SCHEDULES, live | {"status": new.wire()}, "status")


def _decide(schedule: Object, tasks: Sequence[Object], now: datetime) -> _Pass:
    status = parse(ScheduleStatus, schedule.get("status") or {})
    runs = [Run.of(task) for task in tasks if is_run_of(schedule["metadata"]["uid"], task)]
    try:
        parsed = parse(ResearchSchedule, schedule)
    except ValidationError as error:
        invalid = Finding(Reason.INVALID_SPEC, explain(error))
        return _Pass(schedule, status, runs, ScheduleDecision(invalid, status.last_schedule_time))
    warnings = domains.warnings(parsed.spec.task_template.spec.sources)
    chain = chain_of(parsed, tasks) if is_watch(schedule) else None
    decided = replace(plan(parsed, runs, now, chain), warnings=warnings)
    return _Pass(schedule, status, runs, decided, surplus(parsed.spec, runs, chain.needed if chain else ()))


def _needs_live_reads(current: _Pass) -> bool:
    cached, chain = {run.name for run in current.runs}, current.plan.chain
    if current.plan.start or set(current.status.active) - cached:
        return True
    has_lost_its_report = chain and current.status.last_report not in (None, chain.last_report, *cached)
    return bool(chain and (current.surplus or chain.problem or has_lost_its_report))


async def _refreshed(kube: Kube, schedule: Object, cached: Sequence[Object], stale: _Pass) -> list[Object]:
    """Ask by name for each run that may be active. A listing reads every task of the namespace from etcd.

    A run whose status write was lost is the one that is due, or the one that status announced as the next.
    A watch also asks for the reports that it may go on from.
    """
    status = parse(ScheduleStatus, schedule.get("status") or {})
    times = filter(None, (stale.plan.start, status.next_schedule_time))
    names = {*status.active, *(scheduled_name(schedule, time) for time in times)}
    if is_watch(schedule):
        needed = stale.plan.chain.needed if stale.plan.chain else ()
        names.update(filter(None, (status.last_report, template_source(schedule), *needed)))
    live = [await kube.get(TASKS, schedule["metadata"]["namespace"], name) for name in sorted(names)]
    return [*(task for task in cached if task["metadata"]["name"] not in names), *filter(None, live)]


async def _start(kube: Kube, current: _Pass, time: datetime) -> None:
    namespace = current.schedule["metadata"]["namespace"]
    task = scheduled_task(current.schedule, time, current.plan.chain.basis if current.plan.chain else None)
    name = task["metadata"]["name"]
    if any(run.name == name for run in current.runs):  # made already, and its annotation removed since
        current.plan = replace(current.plan, last_time=time)
        return
    for run in current.plan.replaced:
        if await kube.delete(TASKS, namespace, run.name, uid=run.uid):
            current.done.append(Finding(Reason.TASK_REPLACED, f"Deleted {run.name}, which had not finished."))
        current.runs.remove(run)
    try:
        current.runs.append(Run.of(await kube.create(TASKS, namespace, task)))
        current.done.append(Finding(Reason.TASK_CREATED, f"Created {name}."))
    except ApiError as error:
        if error.unavailable or error.status == 401:
            raise
        if error.reason != "AlreadyExists":
            current.plan = replace(current.plan, ready=Finding(Reason.TASK_REFUSED, str(error)))
            return
        current.done.append(Finding(Reason.RUN_MISSED, f"Another task already has the name {name}."))
    current.plan = replace(current.plan, last_time=time)


async def _write_status(kube: Kube, current: _Pass, now: datetime) -> bool:
    """False if the schedule changed or went meanwhile."""
    generation = current.schedule["metadata"]["generation"]
    status = next_status(current.status, current.plan, current.runs, generation=generation, now=now)
    if status == current.status:
        return True
    try:
        await kube.replace(SCHEDULES, current.schedule | {"status": status.wire()}, "status")
    except ApiError as error:
        if error.status in (404, 409):
            return False
        raise
    for finding in [*current.done, *new_findings(current.status, current.plan)]:
        await _post_event(kube, current.schedule, finding, now)
    return True


async def _post_event(kube: Kube, schedule: Object, finding: Finding, now: datetime) -> None:
    event = Event(finding.reason, finding.message, finding.warning)
    await post_event(kube, Metadata.model_validate(schedule["metadata"]), event, now, kind="ResearchSchedule")
