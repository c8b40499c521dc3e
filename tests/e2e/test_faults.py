"""Whatever happens to a pod mid-call, the report is the same and at most that call is repeated."""

from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from tests.e2e import faults
from tests.e2e.release import NAMESPACE
from tests.e2e.servers import PATIENCE, Pause
from tests.e2e.tasks import Task
from tests.support.processes import eventually


@dataclass(frozen=True)
class MidRun:
    task: Task
    pod: faults.Pod
    call: Pause

    def log(self) -> str:
        return self.task.kubectl("logs", self.pod["metadata"]["name"])


@pytest.fixture
def run(undisturbed, installed, cluster, namespace, servers) -> Iterator[MidRun]:
    """A task that has saved a search and a page, with a model call in flight."""
    with servers.paused() as call:
        task = Task(cluster, namespace)
        call.wait()
        task.until(lambda status: status.get("reason") == "Running")
        [pod] = task.pods()
        yield MidRun(task, pod, call)


@pytest.fixture
def repeated(run, undisturbed, servers):
    """Waits for the report, checks it, and returns the calls that an undisturbed run does not make."""

    def repeated(*, attempts: int) -> dict[str, int]:
        assert run.task.report() == undisturbed.report
        assert run.task.status()["attempts"] == attempts
        assert servers.calls() >= undisturbed.calls
        return servers.calls() - undisturbed.calls

    return repeated


def replaced(status) -> bool:
    return status["attempts"] == 2


def test_an_evicted_runner_finishes_its_call_while_the_next_starts(cluster, run, repeated):
    assert faults.evict(cluster, run.pod)
    run.task.until(replaced)
    # Otherwise the first might finish the whole task before the kubelet signals it.
    eventually(lambda: "SIGTERM" in run.log(), PATIENCE, interval=0.5)
    run.call.release()
    assert repeated(attempts=2) == {}


def test_a_force_deleted_runner_repeats_only_the_call_in_flight(cluster, run, repeated):
    assert faults.force_delete(cluster, run.pod)
    assert repeated(attempts=2) == {"research": 1}


def test_a_crashed_runner_repeats_only_the_call_in_flight(cluster, run, repeated):
    assert faults.kill(cluster, run.pod)
    assert repeated(attempts=2) == {"research": 1}


def test_a_runner_out_of_memory_repeats_only_the_call_in_flight(cluster, run, repeated):
    faults.exhaust_memory(cluster, run.pod)
    assert "OOMKilled" in run.task.until(lambda status: status.get("crashes"))["crashes"]["message"]
    assert repeated(attempts=2) == {"research": 1}


def test_a_runner_on_a_lost_node_is_replaced_without_the_kubelets_word(cluster, run, repeated):
    with faults.lost_node(cluster, run.pod):
        assert faults.kill(cluster, run.pod)
        run.task.until(lambda status: replaced(status) or faults.taint_as_unreachable(cluster, run.pod))
        assert run.task.get("pod", run.pod["metadata"]["name"])["status"]["phase"] == "Running"
    assert repeated(attempts=2) == {"research": 1}


@pytest.mark.chaos
def test_a_runner_that_outlives_its_kubelet_is_replaced_once_kubernetes_notices(cluster, run, repeated):
    with faults.stand_in_node(cluster), faults.lost_node(cluster, run.pod):
        run.task.until(replaced)
    eventually(lambda: "SIGTERM" in run.log(), PATIENCE, interval=0.5)
    run.call.release()
    assert repeated(attempts=2) == {}


def test_a_database_restart_costs_neither_a_pod_nor_a_call(release, run, repeated):
    release.postgres.stop("immediate")
    try:
        run.call.release()
        run.task.until(lambda status: status["reason"] == "DatabaseUnavailable")
    finally:
        release.postgres.start()
    assert repeated(attempts=1) == {}


def test_a_standby_takes_over_from_a_frozen_leader_which_exits_on_waking(cluster, release, run, repeated):
    release.install(replicas=2)
    leader = release.leader()
    assert faults.kill(cluster, leader, "STOP")
    try:
        release.leader(other_than=leader["metadata"]["name"])
        run.call.release()
        assert repeated(attempts=1) == {}
    finally:
        faults.kill(cluster, leader, "CONT")

    def exited() -> bool:
        [container] = cluster.get("pod", leader["metadata"]["name"], "-n", NAMESPACE)["status"][
            "containerStatuses"
        ]
        return container["restartCount"] > 0

    eventually(exited, PATIENCE, interval=0.5, what="the old leader to exit")


def test_helm_upgrade_leaves_the_runner_alone(release, run, repeated):
    before = release.leader()["metadata"]["name"]
    release.install(logFormat="json")
    assert release.leader()["metadata"]["name"] != before
    run.call.release()
    assert repeated(attempts=1) == {}
