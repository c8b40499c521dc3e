"""What follows when a runner ends, goes missing or hangs."""

import pytest

from research_core.api.launch import Exit
from research_core.kube.client import PODS, TASKS
from tests.support.installation import conditions
from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate, StandInRunners


def test_evictions_are_replaced_without_limit_and_count_as_no_crash(installation, runners):
    gate = Gate()
    runners.default = lambda runner: runner.wait_for(gate) or runner.finish()
    name = installation.create()
    for attempt in range(1, 8):
        pod = installation.wait(name, "Running", reason="Running", attempts=attempt)["podName"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        installation.request("POST", PODS.path(installation.namespace, pod, "eviction"), eviction)
    installation.wait(name, attempts=8)
    gate.set()
    assert "crashes" not in installation.wait(name, "Succeeded", attempts=8)


@pytest.mark.parametrize("grace", [None, 0], ids=["deleted", "force-deleted"])
def test_the_replacement_starts_while_the_old_runner_still_drains(installation, runners, grace):
    def deaf_at_first(runner):
        runner.killed.wait() if runner.epoch == 1 else runner.finish()

    runners.default = deaf_at_first
    name = installation.create()
    pod = installation.wait(name, "Running")["podName"]
    installation.delete(pod, PODS, gracePeriodSeconds=3600 if grace is None else grace)
    installation.wait(name, "Succeeded", attempts=2)
    assert grace == 0 or installation.sandboxes(name)[0].running


def test_crashes_in_a_row_fail_the_task_with_the_last_error_and_keep_one_pod(installation, runners):
    def crash(runner):
        raise ValueError(f"attempt {runner.epoch} broke \x1b[2J")

    runners.default = crash
    name = installation.create()
    status = installation.wait(name, "Failed", reason="RunnerCrashed", attempts=5)
    assert status["message"].endswith("ValueError: attempt 5 broke [2J")
    assert conditions(status)["Failed"] == "True"
    eventually(lambda: [pod["metadata"]["name"] for pod in installation.pods(name)] == [status["podName"]])


def test_a_new_checkpoint_clears_the_count_of_crashes(installation, runners):
    def limp(runner):
        runner.checkpoint()
        return 1 if runner.epoch < 7 else runner.finish()

    runners.default = limp
    name = installation.create()
    installation.wait(name, "Succeeded", attempts=7, crashes={"count": 1})
    eventually(lambda: len(installation.pods(name)) == 2, what="the last pod and the last that failed")


def test_an_exit_of_zero_with_no_report_is_no_success(installation, runners):
    def claim_to_be_done(runner):
        if runner.epoch == 1:
            runner.checkpoint("done")

    runners.default = claim_to_be_done
    installation.wait(installation.create(), "Failed", reason="RunnerCrashed")


def test_outwaiting_the_database_costs_no_retry(installation, runners):
    runners.default = lambda runner: Exit.DATABASE_DOWN if runner.epoch < 7 else runner.finish()
    assert "crashes" not in installation.wait(installation.create(), "Succeeded", attempts=7)


def test_a_permanent_failure_fails_at_once_and_leaves_its_history(installation, runners):
    def refuse(runner):
        runner.checkpoint()
        return runner.fail("ModelRefused", "The key is wrong.")

    runners.default = refuse
    name = installation.create()
    installation.wait(name, "Failed", reason="ModelRefused", message="The key is wrong.", attempts=1)
    assert len(installation.history(name)) == 1


def test_what_the_runner_waits_for_shows_in_status(installation, runners):
    gate = Gate()

    def wait(runner):
        runner.update_holder(waiting="The model server answered 429; waiting 20s")
        runner.wait_for(gate)
        runner.update_holder(waiting=None)
        runner.wait_for(Gate())

    runners.default = wait
    name = installation.create()
    installation.wait(name, "Running", reason="Waiting", message="The model server answered 429; waiting 20s")
    gate.set()
    installation.wait(name, "Running", reason="Running")


def test_a_call_in_flight_is_counted_only_once_it_cannot_end(installation, runners):
    def reserve(runner):
        if runner.epoch == 1:
            statement = "INSERT INTO research.ledger VALUES (%s, 1, 99, 'write', 0, 5000, 0, 0)"
            runner.sql(statement, [runner.thread_id])
        Gate()(runner)

    runners.default = reserve
    name = installation.create()
    status = installation.wait(name, "Running", usage={"inputTokens": 100, "estimated": False})
    installation.delete(status["podName"], PODS)
    installation.wait(name, usage={"inputTokens": 5200, "estimated": True})


def test_a_lost_status_and_pod_never_lower_the_epoch(installation, runners):
    runners.default = Gate()
    name = installation.create()
    installation.delete(installation.wait(name, "Running")["podName"], PODS)
    installation.wait(name, attempts=2, reason="Running", progress={"steps": 2})
    installation.edit(name, suspend=True)
    installation.wait(name, "Suspended")
    installation.request("PATCH", TASKS.path(installation.namespace, name, "status"), {"status": None})
    installation.edit(name, suspend=False)
    installation.wait(name, "Running", attempts=3, progress={"steps": 3})


def test_a_database_restored_from_before_the_task_gets_a_higher_epoch(installation, runners):
    runners.default = Gate()
    name = installation.create()
    status = installation.wait(name, "Running", progress={"steps": 1})
    installation.sql("DELETE FROM research.runs WHERE thread_id = %s", status["threadId"])
    installation.delete(status["podName"], PODS)
    installation.wait(name, "Running", attempts=2, reason="Running")
    assert installation.sql("SELECT epoch FROM research.runs WHERE thread_id = %s", status["threadId"]) == [
        (2,)
    ]


def test_a_hung_runner_is_replaced_and_one_that_beats_is_not(install):
    runners = StandInRunners(Gate())
    runners.scripts["hung"] = lambda runner: runner.killed.wait() if runner.epoch == 1 else runner.finish()
    installation = install(runtime=runners, settings={"timing": {"hang": "6s", "drain": "1s"}})
    installation.wait(installation.create("slow"), "Running", progress={"steps": 1})
    status = installation.wait(installation.create("hung"), "Succeeded", attempts=2)
    assert "no heartbeat" in status["crashes"]["message"]
    assert installation.status("slow")["attempts"] == 1
    assert installation.operator.metric("research_attempts_total", cause="hung") == 1
