"""`doctor` under the chart's own roles, with the health that an operator in trouble would publish."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from research_core.api.names import HEALTH_LABEL
from tests.support import chart
from tests.support.control_plane import ControlPlane
from tests.support.processes import eventually

KEY = {"name": "model", "key": "api-key"}
VALUES = {
    "database": {"url": "postgresql://127.0.0.1/research"},
    "profiles": {"default": {"model": {"baseURL": "http://127.0.0.1/v1", "name": "any"}}},
}


@pytest.fixture
def publish(plane, research):
    """Installs the chart's roles beside the tasks, and gives a way to publish health there."""
    namespace = research.namespace
    rendered = chart.render(VALUES, release="research", namespace=namespace)
    name = rendered.settings.installation
    plane.apply(*(rendered.one(kind, "research-operator-health") for kind in ("Role", "RoleBinding")))

    def publish(*, renewed=timedelta(0), **health):
        health = {
            "version": "9",
            "lease": name,
            "databaseReachable": True,
            "watchNamespaces": [namespace],
        } | health
        health.setdefault("profiles", {"default": {"secrets": [KEY]}})
        metadata = {"name": f"{name}-health", "labels": {HEALTH_LABEL: "true"}}
        time = (datetime.now(UTC) + renewed).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = {"holderIdentity": "pod", "renewTime": time, "leaseDurationSeconds": 600}
        plane.apply(
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": metadata,
                "data": {"health.json": json.dumps(health)},
            },
            {
                "apiVersion": "coordination.k8s.io/v1",
                "kind": "Lease",
                "metadata": {"name": name},
                "spec": lease,
            },
            namespace=namespace,
        )

    yield publish
    plane.kubectl("delete", "configmap", "-n", namespace, "-l", HEALTH_LABEL)


def results(checks):
    return {check["name"]: check["result"] for check in checks}


def test_a_database_that_is_down_and_a_secret_without_its_key_each_get_a_remedy(research, operator, publish):
    publish(databaseReachable=False, databaseMessage="connection refused")
    operator.kubectl("create", "secret", "generic", "model", "--from-literal=other=hush")
    done = research("doctor", "--installation", research.namespace, status=1)
    assert "failed   database   connection refused" in done.stdout
    assert f"kubectl patch secret model -n {research.namespace}" in done.stdout
    assert done.stderr == "error: failed checks: database, secret\n"


def test_a_missing_token_names_the_mcp_server_that_needs_it(research, publish):
    publish(profiles={"default": {"secrets": [KEY], "mcpTokens": {"wiki": KEY}}})
    check = research.json("doctor", "--installation", research.namespace, status=1)[-1]
    assert check["detail"].endswith("no Secret model. A task needs it to use the MCP server wiki.")


def test_an_operator_that_stopped_is_a_failure_and_its_old_news_is_not_trusted(research, publish):
    publish(renewed=timedelta(hours=-1), profiles={"default": {"namespaces": ["other"]}, "open": {}})
    checks = research.json("doctor", "--installation", research.namespace, status=1)
    assert results(checks) | {"operator": "failed", "database": "unknown", "profile": "failed"} == results(
        checks
    )
    assert checks[-1]["remedy"].endswith("--profile: open.")


def test_a_namespace_that_the_operator_does_not_watch_is_a_failure(research, publish):
    publish(watchNamespaces=["elsewhere"])
    assert "It watches elsewhere" in research("doctor", "--installation", research.namespace, status=1).stdout


def test_what_a_user_may_not_see_is_unknown_and_no_failure(plane, research, operator, publish):
    publish()
    operator.kubectl("create", "serviceaccount", "analyst")
    analyst = replace(research, kubeconfig=plane.kubeconfig_for("analyst", research.namespace))
    blind = dict.fromkeys(["rights", "operator", "database", "profile"], "unknown") | {"crds": "ok"}
    told = blind | dict.fromkeys(["operator", "database", "profile"], "ok") | {"secret": "unknown"}

    assert results(analyst.json("doctor")) == blind
    assert results(analyst.json("doctor", "--installation", f"{research.namespace}/research")) == told

    # With the right to read the CRD, Helm's notes on it lead to the operator.
    crd, role = "crd/researchtasks.research-operator.dev", research.namespace
    notes = [f"meta.helm.sh/release-namespace={research.namespace}", "meta.helm.sh/release-name=research"]
    plane.kubectl("annotate", crd, *notes)
    try:
        plane.kubectl("create", "clusterrole", role, "--verb=get", "--resource=customresourcedefinitions")
        plane.kubectl(
            "create", "clusterrolebinding", role, f"--clusterrole={role}", f"--serviceaccount={role}:analyst"
        )
        eventually(lambda: results(analyst.json("doctor")) == told, 120)
    finally:
        plane.kubectl("annotate", crd, *(note.partition("=")[0] + "-" for note in notes))


def test_a_cluster_with_nothing_installed_says_what_to_install(research):
    with ControlPlane() as bare:
        newcomer = replace(research, kubeconfig=bare.kubeconfig, namespace="default")
        checks = newcomer.json("doctor", status=1)
        assert "no research-operator CRDs" in newcomer.error("run", "Why?")
    assert [check["name"] for check in checks if "Helm chart" in check.get("remedy", "")] == [
        "crds",
        "operator",
    ]
