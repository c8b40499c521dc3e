"""Which ends of a runner count against its task, and how long the next attempt waits."""

from datetime import datetime, timedelta
from enum import StrEnum

from research_core.api.budget import seconds
from research_core.api.launch import PROBE_SECONDS, Exit
from research_core.api.reasons import Reason
from research_core.api.status import Crashes, Phase
from research_operator.task import states
from research_operator.task.observed import Observed
from research_operator.task.pods import Runner
from research_operator.task.states import TaskState

MAX_CRASHES = 5

# A runner pauses for up to five seconds between tries at Postgres, and takes as long to give up on a login.
_TIME_TO_RECONNECT = timedelta(seconds=15)

_HUNG = "The runner sent no heartbeat. If this recurs, check that runner pods can reach Postgres."


class Cause(StrEnum):
    """What called for an attempt."""

    FIRST = "first"
    RESUMED = "resumed"
    DISRUPTED = "disrupted"
    CRASHED = "crashed"
    HUNG = "hung"
    DATABASE = "database"


def permanent_failure(seen: Observed) -> TaskState | None:
    """What the latest runner reported. An earlier one's is cleared by its successor."""
    thread = seen.thread
    if not thread or not thread.failure_reason or thread.holder_epoch < seen.attempts:
        return None
    known = thread.failure_reason in set(Reason)
    reason = Reason(thread.failure_reason) if known else Reason.RUNNER_CRASHED
    return states.failed(reason, thread.failure_message or "The runner gave up, and did not say why.")


def hangs_at(seen: Observed) -> datetime | None:
    """When a silent runner counts as hung. It needs time to start, and to find a database that was away."""
    runner = seen.runner
    if not (runner and runner.live and runner.started and seen.reachable_since) or seen.outage:
        return None
    if seen.thread and not seen.thread.silent:
        return None
    timing, since = seen.settings.timing, max(runner.started, seen.reachable_since)
    if seen.silent_since:
        since = max(since, seen.silent_since - timedelta(seconds=timing.late_seconds))
    probing = PROBE_SECONDS if seen.task.is_probe else 0  # a probe sends no heartbeat
    # A thread that has vanished shows a failover, even one too quick to be seen as an outage.
    back_since = max(seen.reachable_since, since) if seen.thread is None else seen.reachable_since
    return max(since + timedelta(seconds=seconds(timing.hang) + probing), back_since + _TIME_TO_RECONNECT)


def new_crash(seen: Observed, now: datetime) -> Crashes | None:
    """The run of crashes with the latest runner's added, if it has crashed and is not yet counted."""
    runner, earlier = seen.runner, seen.task.status.crashes
    if runner is None or counted(seen) or not (error := _error(seen, runner, now)):
        return None
    in_a_row = earlier.count if earlier and earlier.checkpoint_id == seen.checkpoint_id else 0
    return Crashes(
        count=in_a_row + 1, attempt=runner.epoch, time=now, message=error, checkpoint_id=seen.checkpoint_id
    )


def counted(seen: Observed) -> bool:
    crashes = seen.task.status.crashes
    return crashes is not None and crashes.attempt == seen.attempts


def after_crash(crashes: Crashes) -> TaskState:
    if crashes.count < MAX_CRASHES:
        return states.restarting(crashes.message)
    message = f"{crashes.count} runners in a row crashed with no new checkpoint. {crashes.message}"
    return states.failed(Reason.RUNNER_CRASHED, message)


def not_before(seen: Observed) -> datetime | None:
    """When the next attempt may start; None for at once."""
    backoff = timedelta(seconds=seconds(seen.settings.timing.crash_backoff))
    crashes, runner = seen.task.status.crashes, seen.runner
    if crashes and counted(seen):
        return crashes.time + backoff * (1 << (crashes.count - 1))
    # A node that rejects pods does so at once, and so may a database.
    if runner and runner.ended and (runner.started is None or runner.exit_code == Exit.DATABASE_DOWN):
        return runner.created + backoff
    return None


def cause(seen: Observed) -> Cause:
    status, runner = seen.task.status, seen.runner
    if not seen.attempts:
        return Cause.FIRST
    if status.crashes and counted(seen):
        return Cause.HUNG if status.crashes.message == _HUNG else Cause.CRASHED
    if runner and runner.exit_code == Exit.DATABASE_DOWN:
        return Cause.DATABASE
    interrupted = status.phase is Phase.RUNNING or status.reason == Reason.STARTING
    stopped = runner is not None and _stopped_for_approval(seen, runner)
    paused = status.reason == Reason.STOPPING or stopped or seen.runner_is_outdated
    return Cause.DISRUPTED if interrupted and not paused else Cause.RESUMED


def _error(seen: Observed, runner: Runner, now: datetime) -> str | None:
    if seen.thread is None:
        return None  # the thread is stored before its pod is made, so Postgres lost it under the runner
    if runner.live:
        hung = (deadline := hangs_at(seen)) is not None and now >= deadline
        return _HUNG if hung and runner.ready else None  # an unready pod's node is lost
    if runner.deadline or runner.disrupted or runner.exit_code == Exit.DATABASE_DOWN:
        return None
    if _stopped_for_approval(seen, runner) or (runner.exit_code == Exit.STOPPED and seen.runner_is_outdated):
        return None
    return runner.last_error or "The runner stopped before the run was finished."


def _stopped_for_approval(seen: Observed, runner: Runner) -> bool:
    return runner.exit_code == Exit.STOPPED and seen.thread is not None and seen.thread.stage == "approval"
