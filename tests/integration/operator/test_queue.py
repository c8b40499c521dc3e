"""Caps, order and fairness, with many tasks."""

import threading
from collections import Counter

import pytest

from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate, StandInRunners


def phases(installation):
    tasks = (task for namespace in installation.namespaces for task in installation.all(namespace=namespace))
    return Counter(task.get("status", {}).get("phase") for task in tasks)


def versions(installation):
    return {task["metadata"]["name"]: task["metadata"]["resourceVersion"] for task in installation.all()}


@pytest.mark.slow
def test_200_tasks_keep_to_both_caps_across_a_restart(install):
    gate, lock, peaks = Gate(), threading.Lock(), Counter()
    runners = StandInRunners(gate)

    def counting(sandbox):
        with lock:
            container = sandbox.container = runners(sandbox)
            sandboxes = list(installation.kubelet.sandboxes.values())
            running = Counter(it.pod["metadata"]["namespace"] for it in sandboxes if it.running)
            peaks["all"] = max(peaks["all"], running.total())
            peaks["namespace"] = max(peaks["namespace"], *running.values(), 0)
        return container

    settings = {"maxConcurrentTasks": 10, "maxConcurrentTasksPerNamespace": 6}
    installation = install(namespaces=2, runtime=counting, settings=settings)
    for namespace, count in zip(installation.namespaces, (150, 50), strict=True):
        for _ in range(count):
            installation.create(namespace=namespace)
    eventually(lambda: phases(installation) == {"Running": 10, "Queued": 190}, 120, interval=1)

    installation.restart_operator()
    eventually(lambda: installation.operator.metric("research_tasks", phase="Queued") == 190)
    gate.set()
    eventually(lambda: phases(installation)["Succeeded"] > 40, 120, interval=1)
    installation.restart_operator()
    eventually(lambda: phases(installation) == {"Succeeded": 200}, 240, interval=1)
    assert peaks == {"all": 10, "namespace": 6}
    assert len(installation.kubelet.sandboxes) == 200


def test_priority_then_age_decide_and_one_admission_rewrites_no_other_task(install):
    order, first, second = [], Gate(), Gate()

    def record(runner):
        order.append(runner.launch.task.split("/")[1])
        (first if len(order) == 1 else second)(runner)

    installation = install(namespaces=2, runtime=StandInRunners(record), settings={"maxConcurrentTasks": 1})
    installation.wait(installation.create("running"), "Running")
    for name, priority in {"old": 0, "new": 0, "urgent": 5, "raised": 0, "idle": -1}.items():
        installation.wait(installation.create(name, priority=priority), "Queued")
    installation.edit("raised", priority=9)
    installation.wait("raised", observedGeneration=2)

    before = versions(installation)
    first.set()
    installation.wait("raised", "Running")
    assert {name for name, version in versions(installation).items() if version != before[name]} == {
        "running",
        "raised",
    }

    other = installation.namespaces[1]
    installation.wait(installation.create("guest", namespace=other, priority=-9), "Queued", namespace=other)
    second.set()
    installation.wait("idle", "Succeeded")
    assert order == ["running", "raised", "guest", "urgent", "old", "new", "idle"]
