"""An unfinished task's whole life, as one pure decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from research_core.api.budget import seconds
from research_core.api.reasons import Reason
from research_core.api.status import Crashes, Phase
from research_operator.task import edits, manifests, profiles, retries, spending, states
from research_operator.task.observed import Observed, Obstacle
from research_operator.task.pods import Runner
from research_operator.task.states import TaskState


class Action(Enum):
    """Each changes what can be observed, so the task is observed and planned again after it."""

    FORK = auto()
    STORE_EDIT = auto()
    SYNC_SPEC = auto()
    JOIN_QUEUE = auto()
    START = auto()
    PUBLISH = auto()


@dataclass(frozen=True)
class Decision:
    state: TaskState
    action: Action | None = None
    remove: tuple[Runner, ...] = ()
    slot: bool = False
    """Keep the slot, or the place in the queue."""
    crashes: Crashes | None = None
    obstacle: Obstacle | None = None
    recheck: datetime | None = None


def plan(seen: Observed, now: datetime) -> Decision:
    spec, thread = seen.task.spec, seen.thread
    budget = profiles.budget(seen)

    if seen.outcome:
        return Decision(seen.outcome.state)
    if seen.checks:
        return Decision(states.probed(seen.checks))
    if seen.reachable_since is None:
        if spec.suspend:
            return _rest(seen, states.SUSPENDED, now)
        return Decision(states.database_unavailable(seen.phase, seen.outage), slot=True)
    if thread and thread.stage == "done" and thread.has_report:
        return _unless_blocked(seen, now, Decision(states.RUNNING, Action.PUBLISH))
    if failure := retries.permanent_failure(seen):
        return Decision(failure)
    if thread is None and (spec.from_ or seen.was_restored):
        return _unless_blocked(seen, now, Decision(states.starting(seen.phase), Action.FORK))
    if budget is None and (refusal := profiles.budget_refusal(seen)):
        return Decision(states.failed(Reason.BUDGET_REFUSED, refusal))
    if edits.to_store(seen):  # before the approval, which no runner may see beside the old brief
        return Decision(states.RUNNING, Action.STORE_EDIT)
    is_edited = thread and (thread.spec.budget, thread.spec.approval) != (budget, spec.approval)
    if thread and budget and (is_edited or spending.is_lost(seen)):
        return Decision(states.RUNNING, Action.SYNC_SPEC)
    if spec.suspend:
        return _rest(seen, states.SUSPENDED, now)
    if thread and thread.stage == "approval" and spec.approval == "Required" and not edits.needs_runner(seen):
        unused = edits.refusal(seen)
        awaiting = states.awaiting_approval(unused and unused.message, is_refresh=spec.is_refresh)
        return _rest(seen, awaiting, now)
    if crashes := retries.new_crash(seen, now):
        # It is recorded before the pod goes, so that a restart of the operator cannot lose the count.
        return Decision(retries.after_crash(crashes), crashes=crashes, slot=True)
    if seen.runner and seen.runner.live:
        return _supervise(seen, seen.runner, now)
    return _next_attempt(seen, now)


def _rest(seen: Observed, state: TaskState, now: datetime) -> Decision:
    """Remove every pod, and then enter `state`. A pod on a lost node is awaited only for its grace period."""
    if leaving := [pod for pod in seen.pods if pod.deadline is None or pod.deadline > now]:
        recheck = min((pod.deadline for pod in leaving if pod.deadline), default=None)
        return Decision(states.stopping(seen.phase), remove=seen.pods, slot=True, recheck=recheck)
    return Decision(state)


def _supervise(seen: Observed, runner: Runner, now: datetime) -> Decision:
    phase, hangs_at = seen.task.status.phase, retries.hangs_at(seen)
    if seen.runner_is_outdated:
        return Decision(states.starting(phase), remove=(runner,), slot=True)
    if runner.started is None:
        return _await_start(seen, runner, now)
    if (crashes := seen.task.status.crashes) and retries.counted(seen):
        return Decision(retries.after_crash(crashes), remove=(runner,), slot=True)
    if seen.outage and not (
        seen.thread and seen.thread.holder_epoch == runner.epoch and not seen.thread.silent
    ):
        return Decision(states.database_unavailable(phase, seen.outage), slot=True)
    if hangs_at and now >= hangs_at:
        return Decision(states.starting(phase), remove=(runner,), slot=True)
    cause = seen.thread.waiting if seen.thread and seen.thread.holder_epoch == runner.epoch else None
    state = states.waiting(cause) if cause else states.RUNNING
    return Decision(state, remove=superseded(seen.pods), slot=True, recheck=hangs_at)


def _await_start(seen: Observed, runner: Runner, now: datetime) -> Decision:
    patience = timedelta(seconds=seconds(seen.settings.timing.stall))
    overdue = now >= runner.created + patience
    outdated = runner.template != manifests.template_hash(seen.settings, seen.task.spec.profile)
    if outdated and (runner.problem or overdue):  # a new pod takes up what the admin has mended
        return Decision(runner.problem or states.POD_NOT_STARTING, remove=(runner,), slot=True)
    if not overdue:
        state = runner.problem or states.starting(seen.task.status.phase)
        return Decision(state, remove=superseded(seen.pods), slot=True, recheck=runner.created + patience)
    state = runner.problem or states.POD_NOT_STARTING
    if seen.contended:  # pods that cannot start must not hold the slots for ever
        return Decision(state, remove=(runner,), obstacle=Obstacle(state, now + patience))
    return Decision(state, slot=True, recheck=now + patience / 4)


def _next_attempt(seen: Observed, now: datetime) -> Decision:
    status = seen.task.status
    if unusable := profiles.unusable(seen):
        return Decision(unusable)
    if (start := retries.not_before(seen)) and now < start:
        crashes = status.crashes if retries.counted(seen) else None
        state = retries.after_crash(crashes) if crashes else states.starting(status.phase)
        return Decision(state, slot=True, recheck=start)
    if not seen.admitted:
        # Changing what a stalled task says each time that it queues to try again would be all noise.
        state = seen.obstacle.state if seen.obstacle and status.phase is not Phase.RUNNING else states.QUEUED
        if state == states.AWAITING_DOCUMENTS:  # they have probably come by now
            state = states.QUEUED
        return _unless_blocked(seen, now, Decision(state, Action.JOIN_QUEUE, slot=True))
    return _unless_blocked(seen, now, Decision(states.starting(status.phase), Action.START, slot=True))


def _unless_blocked(seen: Observed, now: datetime, wanted: Decision) -> Decision:
    if seen.obstacle and now < seen.obstacle.until:
        return Decision(seen.obstacle.state, recheck=seen.obstacle.until)
    return wanted


def superseded(pods: Sequence[Runner]) -> tuple[Runner, ...]:
    """Earlier attempts' pods, but for the last that failed, whose log says why."""
    failed = [pod for pod in pods if pod.ended and pod.exit_code != 0 and pod.deadline is None]
    return tuple(pod for pod in pods[:-1] if pod not in failed[-1:])
