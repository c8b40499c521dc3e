"""`helm upgrade` from the last release, with its own chart and images, while its tasks are at work."""

import json
import threading
from collections import Counter

import pytest

from tests.e2e.servers import PATIENCE
from tests.e2e.tasks import Task
from tests.support.processes import eventually
from tests.support.tools import ROOT

pytestmark = pytest.mark.upgrade

# hack/images leaves the release's source here, and gives its images this tag.
RELEASED_CHART = ROOT / ".build" / "released" / "charts" / "research-operator"
TAG = "released"


def evidence(task):
    return json.loads(task.get("configmap", task.status()["report"]["configMap"])["data"]["evidence.json"])


def runner_tags(task):
    return [pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in task.pods()]


def test_tasks_that_the_last_release_left_half_done_finish_after_an_upgrade(
    cluster, namespace, release, servers
):
    def hold_after_the_first_page(call):
        if call.made("fetch_url"):
            held.append(call)
            upgraded.wait(PATIENCE * 2)

    images = {name: cluster.image_values[name] | {"tag": TAG} for name in ("operator", "runner")}
    release.install(
        RELEASED_CHART, images=cluster.image_values | images, profiles={"default": servers.profile()}
    )
    finished = Task(cluster, namespace, "finished")
    report, calls_of_one_task = finished.report(), servers.calls()
    waiting = Task(cluster, namespace, "waiting", approval="Required")
    waiting.until(lambda status: status.get("plan"))

    servers.forget()
    held, upgraded, servers.model.before = [], threading.Event(), hold_after_the_first_page
    running, killed = Task(cluster, namespace, "running"), Task(cluster, namespace, "killed")
    eventually(lambda: len(held) == 2, PATIENCE, what="both tasks to read a page")

    release.install()

    assert runner_tags(running) == runner_tags(killed) == [TAG]
    killed.kubectl("delete", "pod", killed.pods()[0]["metadata"]["name"], "--force", "--grace-period=0")
    eventually(lambda: len(held) == 3, PATIENCE, what="a new runner to take the task up")
    assert TAG not in runner_tags(killed)
    upgraded.set()

    assert finished.report() == running.report() == killed.report() == report
    assert [task.status()["attempts"] for task in (running, killed)] == [1, 2]
    assert {claim["verdict"] for claim in evidence(killed)["claims"]} == {"supported"}
    assert servers.calls() == calls_of_one_task + calls_of_one_task + Counter(research=1)

    waiting.kubectl(
        "patch", "researchtask", "waiting", "--type=merge", "-p", '{"spec":{"approval":"Approved"}}'
    )
    follow_up = Task(cluster, namespace, "next", prompt="And its default?", **{"from": {"task": "finished"}})
    assert "[1]" in waiting.report()
    assert "[1]" in follow_up.report()
