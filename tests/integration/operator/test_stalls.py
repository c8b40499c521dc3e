"""What an admin can mend shows in status, and the task goes on once it is mended."""

import json

import pytest

from research_core.api.base import GROUP
from research_core.kube.client import SECRETS, Kind
from tests.support import kubelet
from tests.support.installation import conditions
from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate, StandInRunners

QUOTAS = Kind("v1", "resourcequotas")
NO_NODE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Too little cpu."}


def set_quota(installation, **hard):
    quota = {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "team"},
        "spec": {"hard": hard},
    }
    installation.plane.apply(quota, namespace=installation.namespace)
    eventually(lambda: installation.get("team", QUOTAS).get("status", {}).get("hard") == hard, 60)
    eventually(lambda: installation.get("team", QUOTAS)["status"].get("used", {}).keys() == hard.keys(), 60)


@pytest.mark.parametrize(
    ("profile", "reason", "advice"),
    [("typo", "ProfileNotFound", "one of: default, capped"), ("private", "ProfileNotAllowed", "namespaces")],
)
def test_an_unusable_profile_stalls_the_task(installation, profile, reason, advice):
    name = installation.create(profile=profile)
    status = installation.wait(name, "Pending", reason=reason)
    assert advice in status["message"]
    assert conditions(status)["Stalled"] == "True"
    assert not installation.pods(name)


def test_a_missing_secret_is_named_and_the_run_starts_once_it_exists(installation, runners):
    name = installation.create(profile="keyed")
    assert "research-model" in installation.wait(name, "Pending", reason="SecretMissing")["message"]
    secret = {"metadata": {"name": "research-model"}, "stringData": {"api-key": "sk-test"}}
    installation.request("POST", SECRETS.path(installation.namespace), secret)
    assert conditions(installation.wait(name, "Succeeded", attempts=1))["Stalled"] == "False"
    assert installation.sandboxes(name)[0].env["OPENAI_API_KEY"] == "sk-test"


@pytest.mark.parametrize(
    ("pod_status", "reason", "detail"),
    [
        (kubelet.waiting("ImagePullBackOff", image="runner:typo"), "ImagePullFailed", "runner:typo"),
        ({"conditions": [NO_NODE]}, "Unschedulable", "Too little cpu."),
    ],
)
def test_a_pod_that_cannot_start_says_why(installation, runners, pod_status, reason, detail):
    installation.kubelet.hold = lambda pod: pod_status
    name = installation.create()
    assert detail in installation.wait(name, "Pending", reason=reason)["message"]
    eventually(
        lambda: ("Warning", reason) in [(it["type"], it["reason"]) for it in installation.events(name)]
    )
    installation.kubelet.hold = lambda pod: None
    installation.wait(name, "Succeeded", attempts=1)


def test_a_full_quota_makes_tasks_wait_and_say_why(installation, runners):
    runners.default = gate = Gate()
    set_quota(installation, pods="1")
    installation.wait(installation.create("first"), "Running")
    waiting = [installation.create() for _ in range(3)]
    for name in waiting:
        assert (
            "team (pods=1)"
            in installation.wait(name, "Queued", reason="QuotaExceeded", attempts=0)["message"]
        )
    gate.set()
    for name in waiting:
        installation.wait(name, "Succeeded", attempts=1)


def test_a_report_waits_for_room_for_its_config_map(installation, runners):
    set_quota(installation, configmaps="0")
    name = installation.create()
    assert "the report's ConfigMap" in installation.wait(name, reason="QuotaExceeded")["message"]
    installation.delete("team", QUOTAS)
    installation.wait(name, "Succeeded", attempts=1)
    assert installation.history(name)


def test_a_field_from_a_later_release_stalls_only_its_own_task(installation, runners):
    def patch_crd(operation):
        path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/later"
        patch = json.dumps([{"op": operation, "path": path, "value": {"type": "boolean"}}])
        installation.plane.kubectl("patch", "crd", f"researchtasks.{GROUP}", "--type=json", "-p", patch)

    def create():
        name = installation.create(later=True)
        return installation.get(name)["spec"].get("later") and name  # pruned until the new schema is served

    installation.operator.kill()  # a watch that is already open prunes by the old schema
    patch_crd("add")
    try:
        name = eventually(create)
        installation.restart_operator()
        status = installation.wait(name, "Pending", reason="InvalidSpec")
        assert "spec.later: unknown field" in status["message"]
        installation.wait(installation.create(), "Succeeded")
    finally:
        patch_crd("remove")


def test_new_settings_mend_a_missing_profile_a_bad_image_and_a_refused_pod(install):
    refused = {"pod": {"priorityClassName": "missing"}}
    installation = install(
        runtime=StandInRunners(), settings={"runnerImage": "typo"}, profiles={"odd": refused}
    )
    installation.kubelet.hold = lambda pod: (
        kubelet.waiting("ErrImagePull") if pod["spec"]["containers"][0]["image"] == "typo" else None
    )
    reasons = {"default": "ImagePullFailed", "odd": "CreateRefused", "later": "ProfileNotFound"}
    for profile, reason in reasons.items():
        installation.wait(installation.create(profile, profile=profile), "Pending", reason=reason)
    installation.configure({"runnerImage": "right"}, profiles={"odd": {}, "later": {}})
    installation.restart_operator()
    for name in reasons:
        installation.wait(name, "Succeeded")


def test_one_namespaces_stuck_pods_give_their_slots_to_another(install):
    settings = {"maxConcurrentTasks": 2, "timing": {"stall": "2s"}}
    installation = install(namespaces=2, runtime=StandInRunners(), settings=settings)
    stuck, healthy = installation.namespaces
    installation.kubelet.hold = lambda pod: (
        {"conditions": [NO_NODE]} if pod["metadata"]["namespace"] == stuck else None
    )
    names = [installation.create() for _ in range(4)]
    installation.wait(names[0], reason="Unschedulable")
    installation.wait(installation.create(namespace=healthy), "Succeeded", namespace=healthy)
    installation.kubelet.hold = lambda pod: None
    for name in names:
        installation.wait(name, "Succeeded")
