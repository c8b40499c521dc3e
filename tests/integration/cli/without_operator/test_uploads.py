"""--attach on a real API server: what it makes, and that a failure leaves nothing."""

import asyncio
import base64
import json
import random
import signal
import sys
from dataclasses import replace

import pytest

from research_core.api.names import DOCUMENT_LABEL, UPLOAD_LABEL
from research_core.api.task import TaskSpec
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, TASKS, ApiError, Kube
from research_core.kube.manifests import manifest

LARGE = random.Random(1).randbytes(2 * uploads.PART_BYTES + 1)


@pytest.fixture
def listed(api, research):
    return lambda kind: api.get(kind.path(research.namespace)).json()["items"]


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.txt").write_text("Notes.")
    return str(tmp_path / "notes.txt")


def config_maps_of(task):
    return [it["configMap"] for it in task["spec"]["sources"]["documents"]]


def fill(plane, namespace, mebibytes):
    """Parts that claim to be full."""
    metadata = {"labels": {UPLOAD_LABEL: "true"}, "annotations": {uploads.BYTES_ANNOTATION: str(2**20)}}
    with plane.client() as api:
        for _ in range(mebibytes):
            body = {"metadata": metadata | {"generateName": "full-"}}
            api.post(CONFIG_MAPS.path(namespace), json=body).raise_for_status()


def test_a_file_becomes_immutable_labelled_parts_that_its_task_owns(research, listed, tmp_path):
    (path := tmp_path / "Größe 契約 (1).pdf").write_bytes(LARGE)
    flags = ("--attach", str(path), "--attach", "/dev/stdin", "--attach", str(path))
    task = json.loads(research("run", "Why?", "-d", "-ojson", *flags, input="Piped.").stdout)
    parts = {it["metadata"]["name"]: it for it in listed(CONFIG_MAPS)}
    assert len(parts) == 4
    for part in parts.values():
        assert (part["immutable"], part["metadata"]["labels"][DOCUMENT_LABEL]) == (True, "true")
        assert part["metadata"]["ownerReferences"][0]["uid"] == task["metadata"]["uid"]

    def file(name):
        first = parts[name]["metadata"]
        pieces = [base64.b64decode(parts[it]["binaryData"][uploads.KEY]) for it in uploads.parts_of(first)]
        return first["annotations"][uploads.NAME_ANNOTATION], b"".join(pieces)

    assert list(map(file, config_maps_of(task))) == [(path.name, LARGE), ("stdin", b"Piped.")]


def test_ask_adds_to_the_documents_that_the_earlier_task_had_or_inherited(research, operator, notes):
    operator.task("first", sources={"documents": [{"configMap": "contracts"}], "use": ["web"]})
    operator.task("second", **{"from": {"task": "first"}})
    done = research("ask", "second", "And?", "--document", "prices", "--attach", notes, "-ojson")
    *kept, upload = config_maps_of(json.loads(done.stdout))
    assert (kept, uploads.is_upload(upload), done.stderr) == (["contracts", "prices"], True, "")


def test_a_server_dry_run_creates_nothing_and_finds_a_name_that_is_taken(research, operator, listed, notes):
    flags = ("run", "Why?", "--name", "why", "--use", "web", "--attach", notes)
    assert research.json(*flags, "--dry-run=server")["metadata"]["uid"]
    assert listed(TASKS) == listed(CONFIG_MAPS) == []
    operator.task("why")
    for last in ("--dry-run=server", "--detach"):
        assert research.error(*flags, last).endswith("already exists. No task was created.")
    assert (len(listed(TASKS)), listed(CONFIG_MAPS)) == (1, [])


def test_an_upload_that_would_take_the_namespace_past_its_limit_is_refused(plane, research, listed, notes):
    flags = ("run", "Why?", "-d", "--use", "web", "--attach", notes)
    fill(plane, research.namespace, 100)
    assert "past 100 MiB" in research.error(*flags)
    assert listed(TASKS) == []


def test_without_the_right_to_create_config_maps_no_task_is_made(plane, research, operator, listed, notes):
    operator.kubectl("create", "serviceaccount", "analyst")
    operator.kubectl("create", "role", "tasks", "--verb=create", "--resource=researchtasks")
    account = f"--serviceaccount={research.namespace}:analyst"
    operator.kubectl("create", "rolebinding", "tasks", "--role=tasks", account)
    analyst = replace(research, kubeconfig=plane.kubeconfig_for("analyst", research.namespace))
    error = analyst.error("run", "Why?", "--use", "web", "--attach", notes)
    assert 'cannot create resource "configmaps"' in error
    assert listed(TASKS) == []


def stall_at_the_second_part():
    create = Kube.create

    async def stalling(self, kind, namespace, body, **options):
        if kind == CONFIG_MAPS and uploads.NAME_ANNOTATION not in body["metadata"]["annotations"]:
            print("Stalled.", file=sys.stderr)
            await asyncio.Event().wait()
        return await create(self, kind, namespace, body, **options)

    Kube.create = stalling


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_half_way_leaves_nothing(research, listed, tmp_path, number, status):
    (path := tmp_path / "large.pdf").write_bytes(LARGE)
    with research.start("run", "Why?", "--attach", str(path), before=stall_at_the_second_part) as run:
        run.says("Stalled.")
        assert len(listed(TASKS)) == len(listed(CONFIG_MAPS)) == 1
        run.process.send_signal(number)
        assert run.wait() == status
        assert "no task is left" in run.stderr
    assert listed(TASKS) == listed(CONFIG_MAPS) == []


async def upload(plane, namespace, after_create):
    """`after_create` is told of each object that is made, and may raise as if the answer had been lost."""
    [prepared] = uploads.prepare("why", [("large.pdf", LARGE)])
    spec = TaskSpec(prompt="Why?", sources={"documents": [{"configMap": prepared.config_map}]})
    async with Kube.connect(kubeconfig=str(plane.kubeconfig)) as kube:
        create = kube.create

        async def observed(kind, namespace, body, *, dry_run=False):
            made = await create(kind, namespace, body, dry_run=dry_run)
            if not dry_run:
                await asyncio.to_thread(after_create, made["metadata"]["name"])
            return made

        kube.create = observed
        await uploads.create(kube, namespace, manifest(spec, "why"), [prepared])


@pytest.mark.parametrize("lost", ["why", "-2"])
async def test_an_answer_that_is_lost_half_way_leaves_nothing(plane, research, listed, lost):
    def lose(name):
        if name.endswith(lost):
            raise ApiError(0, "Unreachable", "cannot reach the API server")

    with pytest.raises(ApiError, match="no task is left"):
        await upload(plane, research.namespace, lose)
    assert listed(TASKS) == listed(CONFIG_MAPS) == []


async def test_an_upload_is_undone_if_another_took_its_room_meanwhile(plane, research, listed):
    with pytest.raises(uploads.NoRoom):
        await upload(
            plane, research.namespace, lambda name: name == "why" and fill(plane, research.namespace, 98)
        )
    assert (listed(TASKS), len(listed(CONFIG_MAPS))) == ([], 98)
