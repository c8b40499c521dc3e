"""What is left to do for a task that has finished, as a pure decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from research_core.api.task import ResearchTask
from research_operator.task.plan import superseded
from research_operator.task.pods import Runner


@dataclass(frozen=True, kw_only=True)
class Teardown:
    remove: tuple[Runner, ...]
    quiet: bool
    """No runner is left, so the slot and the login can go."""
    expired: bool
    recheck: datetime | None


def teardown(task: ResearchTask, pods: Sequence[Runner], *, drain: float, now: datetime) -> Teardown:
    """The last pod stays for its log, unless it fails to exit by itself."""
    finished = task.status.completion_time or now
    lingering = [pod for pod in pods if pod.live]
    stop_at = finished + timedelta(seconds=drain)
    overdue = tuple(pod for pod in lingering if now >= stop_at or pod.started is None)
    expiry = _expiry(task, finished)
    times = [time for time in (stop_at if lingering else None, expiry) if time and time > now]
    return Teardown(
        remove=(*superseded(pods), *overdue),
        quiet=not lingering,
        expired=expiry is not None and now >= expiry,
        recheck=min(times, default=None),
    )


def _expiry(task: ResearchTask, finished: datetime) -> datetime | None:
    ttl = task.spec.ttl_seconds_after_finished
    if ttl is None or any(it.state == "Pending" for it in task.status.notifications or []):
        return None
    return finished + timedelta(seconds=ttl)
