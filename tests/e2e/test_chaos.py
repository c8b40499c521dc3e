"""Twenty tasks through two hundred faults. SEED picks their order and their victims."""

import os
import random
import threading
import time
from collections import Counter
from functools import partial

import pytest

from tests.e2e import faults
from tests.e2e.servers import PATIENCE
from tests.e2e.tasks import Task
from tests.support.processes import eventually

TASKS = 20
RUNNER_FAULTS = {"eviction": 50, "force delete": 45, "SIGKILL": 40}
OTHER_FAULTS = {"terminated connections": 40, "database restart": 15, "operator kill": 10}


class Chaos:
    def __init__(self, release, namespace: str, dice: random.Random) -> None:
        self.release, self.cluster, self.namespace, self.dice = release, release.cluster, namespace, dice

    def inflict(self, fault: str) -> None:
        """Try until it hits something, so that every fault that is counted has happened."""
        attempt = {
            "eviction": partial(self._hit_a_runner, faults.evict),
            "force delete": partial(self._hit_a_runner, faults.force_delete),
            # Five crashes with no checkpoint between them fail a task, as they should.
            "SIGKILL": partial(self._hit_a_runner, faults.kill, most_crashes=3),
            "terminated connections": partial(
                self.release.postgres.terminate_connections, self.release.database_url
            ),
            "database restart": self._restart_the_database,
            "operator kill": self._kill_the_operator,
        }[fault]
        eventually(attempt, PATIENCE, interval=0.5, what=f"a victim for {fault}")

    def _hit_a_runner(self, fault, most_crashes: int = 5) -> bool:
        found = self.cluster.get("researchtasks,pods", "-n", self.namespace)["items"]
        current = {
            task["status"].get("podName")
            for task in found
            if task["kind"] == "ResearchTask" and self._crashes(task["status"]) <= most_crashes
        }
        pods = [
            pod
            for pod in found
            if pod["kind"] == "Pod"
            and pod["metadata"]["name"] in current
            and pod["status"]["phase"] == "Running"
            and "deletionTimestamp" not in pod["metadata"]
        ]
        return bool(pods) and fault(self.cluster, self.dice.choice(pods))

    @staticmethod
    def _crashes(status) -> int:
        crashes = status.get("crashes", {})
        since = crashes.get("checkpointId") == status.get("progress", {}).get("checkpointId")
        return crashes.get("count", 0) if since else 0

    def _restart_the_database(self) -> bool:
        self.release.postgres.restart(self.dice.choice(["fast", "immediate"]))
        return True

    def _kill_the_operator(self) -> bool:
        leader = self.release.leader()
        # A new pod, since the kubelet would wait up to five minutes to restart this one.
        return faults.kill(self.cluster, leader) and faults.force_delete(self.cluster, leader)


@pytest.mark.chaos
def test_no_task_is_lost_and_only_calls_in_flight_repeat(
    undisturbed, cluster, namespace, release, servers, capsys
):
    seed = int(os.environ.get("SEED", "1"))
    dice = random.Random(seed)
    plan = list(Counter(RUNNER_FAULTS | OTHER_FAULTS).elements())
    dice.shuffle(plan)
    release.install(
        maxConcurrentTasks=4, runner={"resources": {"requests": {"cpu": "10m"}}}, timing={"drain": "10s"}
    )

    # The model answers fewer calls during the faults than the tasks need, so every fault meets live work.
    answers = threading.Semaphore(0)
    needed = TASKS * sum(
        count for kind, count in undisturbed.calls.items() if kind in ("research", "write", "judge")
    )
    servers.model.before = lambda _: answers.acquire()
    try:
        tasks = [
            Task(cluster, namespace, f"task-{n}", budget={"time": "2h", "steps": 100}) for n in range(TASKS)
        ]
        chaos, given = Chaos(release, namespace, dice), 0
        for done, fault in enumerate(plan):
            while given < needed * done // len(plan):
                answers.release()
                given += 1
            time.sleep(dice.uniform(0, 2))
            chaos.inflict(fault)
    finally:
        servers.model.before = None
        answers.release(10_000)

    assert [task.report() for task in tasks] == [undisturbed.report] * TASKS
    expected = Counter({kind: count * TASKS for kind, count in undisturbed.calls.items()})
    repeated = servers.calls() - expected
    with capsys.disabled():
        print(f"\nseed {seed}: {TASKS} identical reports through {dict(Counter(plan))}")
        print(f"pods: {sum(task.status()['attempts'] for task in tasks)}; calls needed: {expected.total()}")
        print(f"calls repeated: {repeated.total()} {dict(repeated)}")
    assert servers.calls() >= expected
    assert repeated.total() <= sum(RUNNER_FAULTS.values())
