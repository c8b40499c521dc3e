"""The chart on a real API server: every object is accepted, and each account can do just its job."""

import json
from dataclasses import dataclass

import pytest

from tests.support.chart import render
from tests.support.cluster import CHART
from tests.support.control_plane import ControlPlane
from tests.support.processes import eventually

RESTRICTED = {"pod-security.kubernetes.io/warn": "restricted"}
NOTIFY = {"url": "https://hooks.example.com", "signingSecret": {"name": "hook", "key": "key"}}


@pytest.fixture(scope="module")
def api():
    """Its own, since Helm must own the CRDs and roles must aggregate."""
    with ControlPlane(controllers=True) as plane:
        yield plane


@dataclass
class Account:
    api: ControlPlane
    user: str

    def can(self, request: str, namespace: str) -> bool:
        done = self.api.kubectl(
            "auth", "can-i", *request.split(), "-n", namespace, "--as", self.user, check=False
        )
        return done.stdout.strip() == "yes"

    def rights(self, namespace: str) -> set[tuple[str, str, str]]:
        """Each verb, resource and name."""
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectRulesReview",
            "spec": {"namespace": namespace},
        }
        flags = ("--as", self.user, "--validate=false", "-o", "json")
        answer = json.loads(self.api.kubectl("create", "-f", "-", *flags, input=json.dumps(review)).stdout)
        return {
            (verb, resource, name)
            for rule in answer["status"]["resourceRules"]
            for verb in rule["verbs"]
            for resource in rule["resources"]
            for name in rule.get("resourceNames", [""])
        }


@pytest.fixture(scope="module")
def notes(api):
    """Installs two releases, and returns the cluster-wide one's notes."""
    for namespace in ("wide", "narrow", "team-a", "team-b"):
        api.create_namespace(namespace)
    wide = {"gateway": {"enabled": True}, "profiles": {"default": {"notify": NOTIFY}}}
    narrow = {"watchNamespaces": ["team-a"], "crds": {"install": False}}
    install = ("install", "research", CHART, "--values", "-", "--namespace")
    api.helm(*install, "narrow", input=json.dumps(narrow))
    return api.helm(*install, "wide", input=json.dumps(wide)).stdout


@pytest.fixture
def account(api, notes):
    return lambda namespace, name: Account(api, f"system:serviceaccount:{namespace}:{name}")


def test_the_api_server_accepts_every_object_and_finds_the_pods_restricted(api):
    namespace = api.create_namespace(labels=RESTRICTED)
    values = {
        "crds": {"install": False},
        "replicas": 2,
        "database": {"url": "postgresql://db/research", "ca": "PEM"},
        "networkPolicy": {"enabled": True, "runnerNamespaces": [namespace]},
        "gateway": {"enabled": True, "replicas": 2, "ingress": {"enabled": True, "host": "a.example.com"}},
    }
    for release in ("research", "r" * 53):
        objects = {
            "apiVersion": "v1",
            "kind": "List",
            "items": render(values, release=release, namespace=namespace).objects,
        }
        assert api.kubectl("create", "--dry-run=server", "-f", "-", input=json.dumps(objects)).stderr == ""


def test_the_notes_say_which_secret_to_make(notes):
    assert "create secret generic research-model --from-literal=api-key=" in notes


def test_the_operator_reads_only_the_secrets_that_sign_its_webhooks(account):
    operator = account("wide", "research-operator")
    for namespace, readable in {"wide": {("get", "secrets", "hook")}, "team-a": set()}.items():
        rights = {right for right in operator.rights(namespace) if right[1] == "secrets"}
        assert rights == readable | {(verb, "secrets", "") for verb in ("create", "update", "delete")}


def test_the_operator_cannot_edit_a_spec_or_enter_a_pod(account):
    operator = account("wide", "research-operator")
    assert operator.can("update researchtasks --subresource=status", "team-b")
    for request in ("update researchtasks", "patch researchtasks", "create pods --subresource=exec"):
        assert not operator.can(request, "team-b")


def test_a_namespaced_operator_has_no_rights_elsewhere(account):
    operator, nobody = account("narrow", "research-operator"), account("narrow", "default")
    assert operator.can("create pods", "team-a")
    assert not operator.can("create pods", "narrow")
    assert operator.can("update leases/narrow.research", "narrow")
    assert operator.rights("team-b") == nobody.rights("team-b")


def test_the_gateways_account_has_no_more_rights_than_any_other(account):
    for namespace in ("wide", "team-a"):
        assert account("wide", "research-gateway").rights(namespace) == account("wide", "default").rights(
            namespace
        )


def test_anyone_signed_in_can_read_the_operators_health_and_nothing_else(account):
    anyone = account("team-b", "default")
    assert anyone.rights("wide") - anyone.rights("team-b") == {
        ("get", "configmaps", "wide.research-health"),
        ("get", "leases", "wide.research"),
    }


def test_the_built_in_roles_cover_tasks_but_not_their_status(api, notes):
    namespace = api.create_namespace()
    for role in ("view", "edit", "admin"):
        api.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}", "-n", namespace)
    viewer, editor, admin = (Account(api, role) for role in ("view", "edit", "admin"))
    eventually(lambda: admin.can("create researchtasks", namespace), 120)
    eventually(lambda: viewer.can("watch researchschedules", namespace), 120)
    assert editor.can("patch researchtasks", namespace)
    assert all(
        editor.can(f"{verb} configmaps", namespace) for verb in ("create", "list", "delete")
    )  # uploads
    assert not viewer.can("create researchtasks", namespace)
    assert not admin.can("update researchtasks --subresource=status", namespace)
