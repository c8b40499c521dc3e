"""How documents reach a runner's pod, and when uploads are deleted."""

import asyncio
import random
import threading

import pytest

from research_core.api.base import API_VERSION
from research_core.api.names import DOCUMENT_LABEL, UPLOAD_LABEL
from research_core.api.task import TaskSpec
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, PODS, SCHEDULES, SECRETS, TASKS, Kube
from research_core.kube.manifests import manifest
from research_core.kube.schedules import triggered_task
from tests.support.installation import PROMPT, conditions
from tests.support.processes import eventually

LARGE = ("Größe 2030 $(HOME).pdf", random.Random(1).randbytes(uploads.PART_BYTES + 1))
NOTES = ("notes.txt", b"Notes.")


class Reader:
    """A script that keeps what it was given, saves the text of all but `skipped`, and ends at the gate."""

    def __init__(self):
        self.given, self.skipped, self.gate = {}, (), threading.Event()
        self.gate.set()

    def __call__(self, runner):
        runner.checkpoint("plan")
        for attachment in runner.launch.attachments:
            if attachment.name not in self.skipped:
                runner.record("file", origin=attachment.origin)
        runner.checkpoint()
        self.given[runner.launch.task.partition("/")[2], runner.epoch] = runner.files()
        runner.wait_for(self.gate)
        runner.finish()


@pytest.fixture
def reader(runners):
    runners.default = Reader()
    return runners.default


def documents(*names):
    return {"documents": [{"configMap": name} for name in names]}


def attach(installation, name, *files, also=(), **spec):
    """Create a task with uploads, and return their ConfigMaps' names."""
    prepared = uploads.prepare(name, files)
    names = [it.config_map for it in prepared]
    task = manifest(TaskSpec(prompt=PROMPT, sources=documents(*names, *also), **spec), name)

    async def create():
        async with Kube.connect(kubeconfig=str(installation.plane.kubeconfig)) as kube:
            await uploads.create(kube, installation.namespace, task, prepared)

    asyncio.run(create())
    return names


def change(installation, name, **metadata):
    installation.request("PATCH", CONFIG_MAPS.path(installation.namespace, name), {"metadata": metadata})


def warnings(installation, name):
    return [it["reason"] for it in installation.events(name) if it["type"] == "Warning"]


def await_clean_up(installation, name):
    """The login goes after the uploads."""
    installation.wait(name, "Succeeded")
    eventually(lambda: not installation.all(SECRETS, labelSelector=f"research-operator.dev/task={name}"))


def test_files_reach_the_runner_whole_and_only_the_tasks_own_saved_uploads_go(installation, reader):
    installation.document("contracts", {"a.txt": "A.", "b.md": "B."})
    [others] = attach(installation, "other", ("other.txt", b"Other."), suspend=True)
    reader.skipped = ["notes.txt"]
    _, unsaved, _ = attach(installation, "first", LARGE, NOTES, ("empty", b""), also=["contracts", others])
    await_clean_up(installation, "first")

    kept = [("a.txt", b"A."), ("b.md", b"B.")]
    assert reader.given["first", 1] == [LARGE, NOTES, ("empty", b""), *kept, ("other.txt", b"Other.")]
    assert warnings(installation, "first") == []
    assert set(installation.uploads()) == {unsaved, others}

    # A retry reads what users keep, and what was never saved.
    reader.skipped = []
    await_clean_up(installation, installation.create("retry", from_={"task": "first"}))
    assert reader.given["retry", 1] == [NOTES, *kept]
    assert set(installation.uploads()) == {unsaved, others}


def test_a_later_attempt_needs_neither_a_saved_upload_nor_a_config_map_that_is_gone(installation, reader):
    reader.gate.clear()
    installation.document("contracts", {"a.txt": "A."})
    attach(installation, "evicted", NOTES, also=["contracts"])
    eventually(lambda: ("evicted", 1) in reader.given)
    installation.delete("contracts", CONFIG_MAPS)
    installation.delete(installation.pods("evicted")[0]["metadata"]["name"], PODS)
    eventually(lambda: ("evicted", 2) in reader.given)
    assert reader.given["evicted", 2] == []
    assert installation.uploads()


def test_uploads_go_although_the_operator_died_just_after_their_task_finished(installation, runners, reader):
    released = threading.Event()

    def linger(runner):
        reader(runner)
        runner.wait_for(released)

    runners.default = linger
    attach(installation, "first", LARGE)
    installation.wait("first", "Succeeded")
    installation.operator.kill()
    assert len(installation.uploads()) == 2
    released.set()
    installation.restart_operator()
    eventually(lambda: not installation.uploads())


def test_a_task_waits_for_its_config_map_and_its_label_and_then_goes_on(installation, reader):
    installation.document("secrets", {"key": "hush"}, label="false")
    installation.create("edited", sources=documents("secrets"))
    installation.create("late", sources=documents("contracts"))
    installation.wait("late", "Pending", reason="AwaitingDocuments")

    status = installation.wait("edited", "Pending", reason="DocumentNotAllowed")
    assert f"configmap secrets -n {installation.namespace} {DOCUMENT_LABEL}=true" in status["message"]
    installation.edit("edited", sources=None)
    installation.wait("edited", "Succeeded")
    assert reader.given["edited", 1] == []

    status = installation.wait("late", "Pending", reason="DocumentMissing")
    assert (conditions(status)["Stalled"], status["attempts"]) == ("True", 0)
    installation.document("contracts", {"a.txt": "A."})
    installation.wait("late", "Succeeded")
    assert reader.given["late", 1] == [("a.txt", b"A.")]
    assert warnings(installation, "late") == ["DocumentMissing"]


def test_a_forged_upload_leads_to_no_config_map_without_the_label(installation, reader):
    installation.document("loot", {"part": "1"})
    installation.document("loot-2", {"part": "hush"}, label=None)
    change(installation, "loot", labels={UPLOAD_LABEL: "true"}, annotations={uploads.PARTS_ANNOTATION: "99"})
    installation.create("thief", sources=documents("loot"))
    assert "no valid number" in installation.wait("thief", reason="DocumentNotAllowed")["message"]
    change(installation, "loot", annotations={uploads.PARTS_ANNOTATION: "2"})
    eventually(lambda: "ConfigMap loot-2 is not labelled" in installation.status("thief")["message"])
    assert not installation.pods("thief")


def test_a_missing_part_is_waited_for_and_a_fork_does_without_it(installation, reader):
    [name] = attach(installation, "cut", LARGE, suspend=True)
    installation.delete(f"{name}-2", CONFIG_MAPS)
    installation.edit("cut", suspend=False)
    installation.wait("cut", "Pending", reason="AwaitingDocuments")
    installation.wait(installation.create("fork", from_={"task": "cut"}), "Succeeded")
    assert reader.given == {("fork", 1): []}


def test_a_restored_task_does_not_wait_for_uploads_that_went_with_its_old_self(installation, reader):
    [name] = attach(installation, "restored", NOTES, suspend=True)
    installation.wait("restored", "Suspended")
    installation.operator.kill()
    installation.delete(name, CONFIG_MAPS)
    installation.edit("restored", suspend=False)
    installation.restore("restored")
    installation.restart_operator()
    installation.wait("restored", "Succeeded")


def test_each_run_of_a_schedule_reads_its_config_map_as_it_is_then(installation, reader):
    installation.document("prices", {"prices.csv": "1"})
    template = {"spec": {"prompt": PROMPT, "sources": documents("prices")}}
    spec = {"schedule": "@yearly", "taskTemplate": template}
    body = {"apiVersion": API_VERSION, "kind": "ResearchSchedule", "metadata": {"name": "news"}, "spec": spec}
    schedule = installation.request("POST", SCHEDULES.path(installation.namespace), body)
    for price in ("1", "2"):
        path = CONFIG_MAPS.path(installation.namespace, "prices")
        installation.request("PATCH", path, {"data": {"prices.csv": price}})
        installation.request("POST", TASKS.path(installation.namespace), triggered_task(schedule, price))
        await_clean_up(installation, price)
        assert reader.given[price, 1] == [("prices.csv", price.encode())]


def test_a_task_needs_only_the_secrets_of_the_servers_that_it_uses(installation, runners):
    name = installation.create(profile="servers", sources={"use": ["wikki"]})
    assert "only web, wiki, tickets" in installation.wait(name, reason="McpServerNotFound")["message"]
    installation.edit(name, sources={"use": ["wiki"]})
    assert '"wiki"' in installation.wait(name, reason="SecretMissing")["message"]
    secret = {"metadata": {"name": "wiki"}, "stringData": {"token": "hush"}}
    installation.request("POST", SECRETS.path(installation.namespace), secret)
    installation.wait(name, "Succeeded")
    assert installation.sandboxes(name)[0].env["MCP_TOKEN_WIKI"] == "hush"
    assert set(installation.health()["profiles"]["servers"]["mcpTokens"]) == {"wiki", "tickets"}
