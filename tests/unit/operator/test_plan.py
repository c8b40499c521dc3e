"""The decision for an unfinished task, and for a finished one, by table."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from research_core.api.reasons import Reason
from research_core.api.settings import Settings
from research_core.api.status import Phase, Progress
from research_core.api.task import ResearchTask
from research_core.store.outages import Cause
from research_core.store.progress import Thread
from research_core.store.runs import RunSpec
from research_operator.task import manifests, retries, states
from research_operator.task.observed import Observed, Obstacle
from research_operator.task.plan import Action, plan
from research_operator.task.pods import Runner
from research_operator.task.status import build
from research_operator.task.teardown import teardown

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PROFILE = {"model": {"baseURL": "http://model.test/v1", "name": "m"}, "limits": {"budget": {"steps": 50}}}
SETTINGS = Settings.model_validate({"runnerImage": "runner", "profiles": {"default": PROFILE}})
BUDGET = SETTINGS.profiles["default"].budget_for(None)
NO_IMAGE = states.stalled(Reason.IMAGE_PULL_FAILED, "No image.")
NO_ROOM = states.stalled(Reason.QUOTA_EXCEEDED, "No room.")


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def pod(epoch=1, age=10, **facts):
    template = manifests.template_hash(SETTINGS, "default")
    facts = {"created": ago(age), "started": ago(age), "template": template} | facts
    return Runner(uid=f"pod-{epoch}", name=f"pod-{epoch}", epoch=epoch, **facts)


def exited(code, epoch=1, **facts):
    return pod(epoch, ended=True, exit_code=code, last_error=f"Code {code}." if code else "", **facts)


def thread(stage="research", *, epoch=1, approval="NotRequired", **facts):
    progress = Progress(stage=stage, checkpoint_id="c1")
    facts = {"holder_epoch": epoch, "brief": {"prompt": "Why?"}} | facts
    return Thread(spec=RunSpec(epoch, BUDGET, approval), progress=progress, **facts)


def task(spec=None, **status):
    body = {
        "metadata": {"name": "t", "uid": "u"},
        "spec": {"prompt": "Why?"} | (spec or {}),
        "status": status,
    }
    return ResearchTask.model_validate(body)


def new(spec=None, **facts):
    return Observed(task=task(spec), settings=SETTINGS, **{"reachable_since": ago(1000)} | facts)


def running(*pods, spec=None, status=None, **facts):
    status = {"phase": "Running", "attempts": 1, "budget": BUDGET} | (status or {})
    return replace(
        new(**{"thread": thread(), "admitted": True} | facts), task=task(spec, **status), pods=pods
    )


def crashed(count, *, attempt=1, checkpoint="c1", age=0):
    crashes = {"count": count, "attempt": attempt, "time": ago(age), "message": "Boom."}
    return {"crashes": crashes | {"checkpointId": checkpoint}}


ACTIONS = {
    "a new task queues": (new(), Action.JOIN_QUEUE),
    "an admitted task starts": (new(admitted=True), Action.START),
    "a fork is copied even when suspended": (new({"from": {"task": "a"}, "suspend": True}), Action.FORK),
    "a fork is copied even with no profile": (new({"from": {"task": "a"}, "profile": "no"}), Action.FORK),
    "a report is published while the pod runs": (
        running(pod(), thread=thread("done", has_report=True)),
        Action.PUBLISH,
    ),
    "a report wins over suspend": (
        running(spec={"suspend": True}, thread=thread("done", has_report=True)),
        Action.PUBLISH,
    ),
    "a raised budget is sent": (running(pod(), spec={"budget": {"steps": 45}}), Action.SYNC_SPEC),
    "an approval is sent": (
        running(spec={"approval": "Approved"}, thread=thread(approval="Required")),
        Action.SYNC_SPEC,
    ),
    "a missing pod is replaced": (running(), Action.START),
    "a pod being deleted is replaced at once": (running(pod(deadline=ago(-30))), Action.START),
    "an evicted pod is replaced at once": (running(exited(137, disrupted=True)), Action.START),
    "a runner that outwaited Postgres is replaced at once": (running(exited(75)), Action.START),
    "a stop for approval is no crash": (running(exited(0), thread=thread("approval")), Action.START),
    "the backoff ends": (running(exited(1), status=crashed(3, age=8)), Action.START),
    "an earlier runner's failure is not final": (
        running(status={"attempts": 2}, thread=thread(failure_reason="ModelRefused")),
        Action.START,
    ),
    "a refusal is tried again": (new(obstacle=Obstacle(NO_ROOM, NOW)), Action.JOIN_QUEUE),
}

# Phase, reason, whether the slot is kept, and the attempts whose pods go.
STATES = {
    "running": (running(pod()), "Running Running", True, []),
    "not yet started": (running(pod(started=None), status={"phase": "Queued"}), "Pending Starting", True, []),
    "a replacement not yet started": (running(pod(started=None)), "Running Starting", True, []),
    "a report before the last step": (
        running(pod(), thread=thread("publish", has_report=True)),
        "Running Running",
        True,
        [],
    ),
    "the database is away": (
        running(exited(1), reachable_since=None, thread=None),
        "Running DatabaseUnavailable",
        True,
        [],
    ),
    "suspend needs no database": (
        running(pod(), spec={"suspend": True}, reachable_since=None, thread=None),
        "Running Stopping",
        True,
        [1],
    ),
    "suspended on a lost node": (
        running(pod(deadline=ago(1)), spec={"suspend": True}),
        "Suspended Suspended",
        False,
        [],
    ),
    "awaiting approval": (
        running(spec={"approval": "Required"}, thread=thread("approval", approval="Required")),
        "AwaitingApproval AwaitingApproval",
        False,
        [],
    ),
    "a permanent failure": (
        running(pod(), thread=thread(failure_reason="NoEvidence")),
        "Failed NoEvidence",
        False,
        [],
    ),
    "an invented failure": (
        running(pod(), thread=thread(failure_reason="<b>")),
        "Failed RunnerCrashed",
        False,
        [],
    ),
    "a refused budget": (new({"budget": {"steps": 51}}), "Failed BudgetRefused", False, []),
    "a refused edit": (running(pod(), spec={"budget": {"steps": 51}}), "Running Running", True, []),
    "a refused edit and a lost status": (
        running(pod(), spec={"budget": {"steps": 51}}, status={"budget": None}),
        "Running Running",
        True,
        [],
    ),
    "an unknown profile": (new({"profile": "no"}), "Pending ProfileNotFound", False, []),
    "a profile removed mid-run": (running(pod(), spec={"profile": "no"}), "Running Running", True, []),
    "a crash": (running(exited(1)), "Running Restarting", True, []),
    "backing off": (running(exited(1), status=crashed(3, age=7)), "Running Restarting", True, []),
    "the fifth crash": (
        running(exited(1, 5), status=crashed(4, attempt=4)),
        "Failed RunnerCrashed",
        True,
        [],
    ),
    "a fifth crash after progress": (
        running(exited(1, 5), status=crashed(4, attempt=4, checkpoint="c0")),
        "Running Restarting",
        True,
        [],
    ),
    "rejected by its node": (
        running(pod(age=1, started=None, ended=True, disrupted=True)),
        "Running Starting",
        True,
        [],
    ),
    "silent, but only just started": (
        running(pod(age=89), thread=thread(silent=True)),
        "Running Running",
        True,
        [],
    ),
    "silent, but Postgres is only just back": (
        running(pod(age=500), thread=thread(silent=True), reachable_since=ago(89)),
        "Running Running",
        True,
        [],
    ),
    "hung: counted first": (running(pod(age=90), thread=thread(silent=True)), "Running Restarting", True, []),
    "hung: then removed": (running(pod(age=90), status=crashed(1)), "Running Restarting", True, [1]),
    "silent on a lost node": (
        running(pod(age=90, ready=False), thread=thread(silent=True)),
        "Running Starting",
        True,
        [1],
    ),
    "only the last failed pod stays": (
        running(exited(1), exited(1, 2), exited(0, 3), pod(4)),
        "Running Running",
        True,
        [1, 3],
    ),
    "stuck for a moment": (
        running(pod(started=None, problem=NO_IMAGE), contended=True),
        "Pending ImagePullFailed",
        True,
        [],
    ),
    "stuck with nobody waiting": (running(pod(age=120, started=None)), "Pending PodNotStarting", True, []),
    "stuck with others waiting": (
        running(pod(age=120, started=None, problem=NO_IMAGE), contended=True),
        "Pending ImagePullFailed",
        False,
        [1],
    ),
    "stuck on old settings": (
        running(pod(started=None, problem=NO_IMAGE, template="old")),
        "Pending ImagePullFailed",
        True,
        [1],
    ),
    "refused": (new(admitted=True, obstacle=Obstacle(NO_ROOM, ago(-1))), "Queued QuotaExceeded", False, []),
}


@pytest.mark.parametrize(("seen", "action"), ACTIONS.values(), ids=ACTIONS)
def test_the_action_that_is_called_for(seen, action):
    assert plan(seen, NOW).action is action


@pytest.mark.parametrize(("seen", "state", "slot", "removed"), STATES.values(), ids=STATES)
def test_the_state_when_no_action_is_called_for(seen, state, slot, removed):
    decided = plan(seen, NOW)
    assert decided.action is None
    assert f"{decided.state.phase} {decided.state.reason}" == state
    assert (decided.slot, [it.epoch for it in decided.remove]) == (slot, removed)


def test_a_suspended_task_names_no_pod_even_if_one_lingers():
    seen = running(pod(deadline=ago(1)), spec={"suspend": True})
    status = build(seen, plan(seen, NOW), None, NOW)
    assert (status.phase, status.pod_name) == (Phase.SUSPENDED, None)


@pytest.mark.parametrize(
    ("seen", "cause"),
    [
        (new(), "first"),
        (running(), "disrupted"),
        (running(exited(75)), "database"),
        (running(exited(1), status=crashed(1)), "crashed"),
        (running(status={"phase": "Suspended"}), "resumed"),
        (running(exited(0), thread=thread("approval")), "resumed"),
    ],
)
def test_each_attempt_has_its_cause(seen, cause):
    assert retries.cause(seen) == cause


PENDING = [{"id": "m", "phase": "Succeeded", "time": NOW}]


@pytest.mark.parametrize(
    ("ttl", "notifications", "pods", "expected"),
    [
        (None, None, [exited(0)], (False, True, 0, None)),
        (None, None, [pod()], (False, False, 0, ago(-20))),
        (None, None, [pod(started=None)], (False, False, 1, ago(-20))),
        (10, None, [], (True, True, 0, None)),
        (11, None, [], (False, True, 0, ago(-1))),
        (0, PENDING, [], (False, True, 0, None)),
    ],
)
def test_what_is_left_to_do_ten_seconds_after_the_end(ttl, notifications, pods, expected):
    status = {"phase": Phase.SUCCEEDED, "completionTime": ago(10), "notifications": notifications}
    left = teardown(task({"ttlSecondsAfterFinished": ttl}, **status), pods, drain=30, now=NOW)
    assert (left.expired, left.quiet, len(left.remove), left.recheck) == expected


def test_a_heartbeat_that_only_looks_old_is_given_its_time_on_the_operators_clock():
    seen = running(pod(age=1000), thread=thread(silent=True))
    assert plan(replace(seen, silent_since=ago(1)), NOW).state == states.RUNNING
    assert plan(replace(seen, silent_since=ago(80)), NOW).crashes.count == 1


def test_a_short_hang_limit_still_leaves_time_to_reconnect_after_an_outage():
    hasty = SETTINGS.model_copy(update={"timing": SETTINGS.timing.model_copy(update={"hang": "3s"})})
    silent = replace(running(pod(age=1000), thread=thread(silent=True)), settings=hasty)
    assert plan(replace(silent, reachable_since=ago(14)), NOW).state == states.RUNNING
    assert plan(replace(silent, reachable_since=ago(15)), NOW).crashes.count == 1
    lost = replace(silent, thread=None)
    assert plan(replace(lost, silent_since=ago(10)), NOW).remove == ()
    assert plan(replace(lost, silent_since=ago(15)), NOW).remove == lost.pods


@pytest.mark.parametrize("runner", [pod(age=1000), exited(0), exited(1)], ids=["silent", "fenced", "refused"])
def test_a_runner_whose_thread_postgres_has_lost_is_replaced_and_not_blamed(runner):
    decided = plan(running(runner, thread=None), NOW)
    assert decided.crashes is None
    assert (decided.remove, decided.action) == (((runner,), None) if runner.live else ((), Action.START))


def test_a_full_server_excuses_a_silent_runner_and_leaves_a_working_one_running():
    seen = running(pod(age=1000), outage=Cause.NO_CONNECTIONS)
    assert plan(seen, NOW).state == states.RUNNING
    waiting = plan(replace(seen, thread=thread(silent=True)), NOW)
    assert (waiting.state.reason, waiting.crashes, waiting.remove) == (Reason.DATABASE_UNAVAILABLE, None, ())
