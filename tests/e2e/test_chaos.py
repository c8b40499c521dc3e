"""Twenty tasks in real pods, through faults of the pods, the cluster and the database.

SEED picks their order and their victims.
"""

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
from tests.support import outages
from tests.support.processes import eventually

TASKS = 20
RUNNER_FAULTS = {"eviction": 50, "force delete": 45, "SIGKILL": 40}
OTHER_FAULTS = {"terminated connections": 40, "database restart": 15, "operator kill": 10}
OTHER_FAULTS |= {"lagging failover": 5, "read-only server": 5, "no free connections": 5, "webhook down": 5}
# Left to chance, nearly every fault would meet a runner that is still starting from the one before.
AT_WORK = 0.8


class Pace:
    """Holds each model call until it is let through, so that the work is spread over all the faults."""

    def __init__(self, release) -> None:
        self._release = release
        self._answers = threading.Semaphore(0)
        self._waiting: list[object] = []

    def __call__(self, call: object) -> None:
        self._waiting.append(call)
        self._answers.acquire()

    def settled(self) -> int:
        return self._release.sql("SELECT count(*) FROM research.ledger WHERE settled AND epoch > 0")[0][0]

    def advance_to(self, calls: int) -> None:
        """Answer until this many calls are settled. An answer to a runner that has died does not count."""

        def reached() -> bool:
            if self.settled() >= calls:
                return True
            if self._waiting:
                self._waiting.pop()
                self._answers.release()
            return False

        eventually(reached, PATIENCE, interval=0.2, what=f"{calls} settled calls")

    def finish(self) -> None:
        self._answers.release(10_000)


class Chaos:
    def __init__(self, release, namespace: str, dice: random.Random, pace: Pace) -> None:
        self.pace = pace
        self.release, self.cluster, self.namespace, self.dice = release, release.cluster, namespace, dice

    def inflict(self, fault: str) -> None:
        """Try until it hits something, so that every fault that is counted has happened."""
        hit = partial(self._hit_a_runner, at_work=self.dice.random() < AT_WORK)
        postgres = self.release.postgres
        attempt = {
            "eviction": partial(hit, faults.evict),
            "force delete": partial(hit, faults.force_delete),
            "SIGKILL": partial(hit, faults.kill),
            "terminated connections": lambda: self.release.postgres.terminate_connections(
                self.release.database_url
            ),
            "database restart": self._restart_the_database,
            "operator kill": self._kill_the_operator,
            "lagging failover": self._lose_a_call,
            "read-only server": partial(self._for_a_while, outages.read_only, postgres),
            "no free connections": partial(self._for_a_while, outages.no_free_connections, postgres),
            "webhook down": partial(
                self._for_a_while, outages.admission_webhook_down, self.cluster, self.namespace
            ),
        }[fault]
        eventually(attempt, PATIENCE, interval=0.5, what=f"a victim for {fault}")

    def _hit_a_runner(self, fault, *, at_work: bool) -> bool:
        found = self.cluster.get("researchtasks,pods", "-n", self.namespace)["items"]
        holders = set(self.release.sql("SELECT thread_id, epoch FROM research.holders WHERE held"))
        statuses = [task["status"] for task in found if task["kind"] == "ResearchTask"]
        wanted = {
            status.get("podName")
            for status in statuses
            if not at_work or (status.get("threadId"), status.get("attempts")) in holders
            # Five crashes with no checkpoint between them fail a task, as they should.
            if fault is not faults.kill or self._crashes_in_a_row(status) < 4
        }
        pods = [
            pod
            for pod in found
            if pod["kind"] == "Pod"
            and pod["metadata"]["name"] in wanted
            and pod["status"]["phase"] == "Running"
            and "deletionTimestamp" not in pod["metadata"]
        ]
        return bool(pods) and fault(self.cluster, self.dice.choice(pods))

    @staticmethod
    def _crashes_in_a_row(status) -> int:
        crashes = status.get("crashes", {})
        since = crashes.get("checkpointId") == status.get("progress", {}).get("checkpointId")
        return crashes.get("count", 0) if since else 0

    def _restart_the_database(self) -> bool:
        self.release.postgres.restart(self.dice.choice(["fast", "immediate"]))
        return True

    def _lose_a_call(self) -> bool:
        with outages.lost_commits(self.release.postgres):
            self.pace.advance_to(self.pace.settled() + 1)
        return True

    def _for_a_while(self, fault, *where) -> bool:
        with fault(*where):
            self._hit_a_runner(faults.evict, at_work=False)  # so that a new pod meets it
            time.sleep(self.dice.uniform(2, 6))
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
    eventually(lambda: not release.sql("SELECT 1 FROM research.runs"), PATIENCE, what="earlier tasks to go")

    # Three tasks' worth is left for after the last fault, so that it too finds a victim.
    paced = (TASKS - 3) * sum(undisturbed.calls[kind] for kind in ("research", "write", "judge"))
    servers.model.before = pace = Pace(release)
    try:
        # A call that was killed still counts as a step.
        tasks = [
            Task(cluster, namespace, f"task-{n}", budget={"time": "2h", "steps": 200, "tokens": 10**8})
            for n in range(TASKS)
        ]
        chaos = Chaos(release, namespace, dice, pace)
        for done, fault in enumerate(plan):
            pace.advance_to(paced * done // len(plan))
            time.sleep(dice.uniform(0, 0.5))
            chaos.inflict(fault)
    finally:
        servers.model.before = None
        pace.finish()

    assert [task.report() for task in tasks] == [undisturbed.report] * TASKS
    expected = Counter({kind: count * TASKS for kind, count in undisturbed.calls.items()})
    repeated = servers.calls() - expected
    with capsys.disabled():
        print(f"\nseed {seed}: {TASKS} identical reports through {dict(Counter(plan))}")
        print(f"pods: {sum(task.status()['attempts'] for task in tasks)}; calls needed: {expected.total()}")
        print(f"calls repeated: {repeated.total()} {dict(repeated)}")
    assert servers.calls() >= expected
    # A runner has one call in flight, and few of the other faults end a runner.
    assert 0 < repeated.total() <= sum(RUNNER_FAULTS.values())
