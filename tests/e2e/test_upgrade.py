"""`helm upgrade` from the last release, with its own chart and images, while its tasks work; and back."""

import json
import threading
from collections import Counter

import pytest

from tests.e2e.release import NAME, NAMESPACE
from tests.e2e.servers import PATIENCE
from tests.e2e.tasks import Task
from tests.support.processes import eventually, run
from tests.support.tools import ROOT, postgres_program

pytestmark = pytest.mark.upgrade

# hack/images leaves the release's source here, and gives its images this tag.
RELEASED_CHART = ROOT / ".build" / "released" / "charts" / "research-operator"
TAG = "released"


def evidence(task):
    return json.loads(task.get("configmap", task.status()["report"]["configMap"])["data"]["evidence.json"])


def runner_tags(task):
    return [pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in task.pods()]


def go_back(release, dump):
    """The steps of docs/upgrading.md."""
    cluster, restore = release.cluster, postgres_program("pg_restore", release.postgres.version)
    ours = f"app.kubernetes.io/instance={NAME}"
    cluster.kubectl("scale", "deployment", "-n", NAMESPACE, "-l", ours, "--replicas=0")
    eventually(lambda: not release.pods(), PATIENCE, interval=0.5, what="the operator to end")
    release.sql("DROP SCHEMA research CASCADE")
    run(restore, "--no-owner", "--no-privileges", "-d", release.database_url, dump)
    running = ("-l", "research-operator.dev/task-uid", "--field-selector", "status.phase=Running")
    cluster.kubectl("delete", "pod", "-A", *running)
    cluster.helm("rollback", NAME, "-n", NAMESPACE, "--wait")


def test_half_done_tasks_finish_after_an_upgrade_and_a_backup_leads_back(
    cluster, namespace, release, servers, tmp_path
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

    dump, pg_dump = tmp_path / "backup", postgres_program("pg_dump", release.postgres.version)
    run(pg_dump, "-Fc", "--schema=research", "--file", dump, release.database_url)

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

    go_back(release, dump)
    again = Task(cluster, namespace, "again", prompt="And its default?", **{"from": {"task": "finished"}})
    eventually(lambda: runner_tags(again) == [TAG], PATIENCE, what="a runner of the last release")
    assert "[1]" in again.report()
    assert finished.report() == running.report() == report
