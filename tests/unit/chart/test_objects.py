"""The pods, services and policies that the values give. Rights are tested on an API server."""

import base64

import pytest

from research_core.api.names import TASK_UID_LABEL
from tests.support.chart import render

GATEWAY = {"gateway": {"enabled": True}}


def containers(pod):
    return pod["spec"].get("initContainers", []) + pod["spec"]["containers"]


def database_secret(container):
    [variable] = [variable for variable in container["env"] if variable["name"] == "DATABASE_URL"]
    return variable["valueFrom"]["secretKeyRef"]


def test_every_container_has_a_read_only_root_and_resources():
    rendered = render(GATEWAY)
    found = containers(rendered.pod()) + containers(rendered.pod("research-gateway"))
    assert [container["name"] for container in found] == ["migrate", "operator", "gateway"]
    for container in found:
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["requests"]["cpu"]
        assert container["resources"]["limits"]["memory"]


def test_a_database_url_appears_only_in_a_secret():
    url = "postgresql://research:hunter2@db/research"
    rendered = render({"database": {"url": url}})
    for container in containers(rendered.pod()):
        reference = database_secret(container)
        assert (
            base64.b64decode(rendered.one("Secret", reference["name"])["data"][reference["key"]])
            == url.encode()
        )
    assert "hunter2" not in str(rendered.objects)


def test_existing_secrets_are_used_as_they_are():
    secret = {"name": "mine", "key": "uri"}
    rendered = render(
        {"database": {"existingSecret": secret, "caSecret": {"name": "my-ca", "key": "root.pem"}}}
    )
    assert rendered.all("Secret") == []
    assert {"secretName": "my-ca", "items": [{"key": "root.pem", "path": "ca.crt"}]} in [
        volume.get("secret") for volume in rendered.pod()["spec"]["volumes"]
    ]
    for container in containers(rendered.pod()):
        assert database_secret(container) == secret
        assert "/etc/database" in [mount["mountPath"] for mount in container["volumeMounts"]]


def test_the_gateway_gets_nothing_of_the_database():
    pod = render({**GATEWAY, "database": {"url": "postgresql://db/x", "ca": "PEM"}}).pod("research-gateway")
    assert "database" not in str(pod).lower()


@pytest.mark.parametrize("component", ["operator", "gateway"])
def test_the_usual_knobs_reach_the_pod(component):
    scheduling = {
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"key": "system", "operator": "Exists"}],
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
        "priorityClassName": "high",
    }
    knobs = {
        **scheduling,
        "env": [{"name": "HTTPS_PROXY", "value": "http://proxy:3128"}],
        "volumes": [{"name": "trust", "configMap": {"name": "trust"}}],
        "volumeMounts": [{"name": "trust", "mountPath": "/trust"}],
        "podLabels": {"team": "a", "app.kubernetes.io/component": "must not break the selector"},
        "podAnnotations": {"note": "b"},
    }
    values = knobs if component == "operator" else {"gateway": {"enabled": True, **knobs}}
    rendered = render({**values, "imagePullSecrets": [{"name": "pull"}], "commonLabels": {"owner": "c"}})
    pod = rendered.pod(f"research-{component}")
    assert {field: pod["spec"][field] for field in scheduling} == scheduling
    assert pod["spec"]["imagePullSecrets"] == [{"name": "pull"}]
    assert knobs["volumes"][0] in pod["spec"]["volumes"]
    assert (pod["metadata"]["labels"]["team"], pod["metadata"]["annotations"]["note"]) == ("a", "b")
    assert pod["metadata"]["labels"]["app.kubernetes.io/component"] == component
    for container in containers(pod):
        assert knobs["env"][0] in container["env"]
        assert knobs["volumeMounts"][0] in container["volumeMounts"]
    assert {found["metadata"]["labels"]["owner"] for found in rendered.objects} == {"c"}


def test_only_several_replicas_get_a_disruption_budget():
    assert render().all("PodDisruptionBudget") == []
    rendered = render({"replicas": 2})
    assert (
        rendered.one("PodDisruptionBudget")["spec"]["selector"]
        == rendered.one("Deployment")["spec"]["selector"]
    )


def test_watched_namespaces_need_no_cluster_role():
    rendered = render({"watchNamespaces": ["a", "b"], "crds": {"install": False}, **GATEWAY})
    assert {found["metadata"].get("namespace") for found in rendered.objects} == {"system", "a", "b"}


def test_two_releases_share_no_object():
    def names(**release):
        rendered = render({"crds": {"install": False}, "replicas": 2, **GATEWAY}, **release)
        return {
            (it["kind"], it["metadata"].get("namespace"), it["metadata"]["name"]) for it in rendered.objects
        }

    assert not names() & (names(release="second") | names(namespace="second"))


def test_the_gateway_is_off_until_asked_for():
    assert "research-gateway" not in [found["metadata"]["name"] for found in render().objects]


def test_the_gateway_can_be_a_load_balancer_or_behind_an_ingress():
    ingress = {"enabled": True, "host": "research.example.com", "tlsSecret": "tls"}
    rendered = render({"gateway": {"enabled": True, "service": {"type": "LoadBalancer"}, "ingress": ingress}})
    service = rendered.one("Service", "research-gateway")["spec"]
    assert (service["type"], service["ports"][0]["port"]) == ("LoadBalancer", 80)
    assert service["selector"].items() <= rendered.pod("research-gateway")["metadata"]["labels"].items()
    spec = rendered.one("Ingress", "research-gateway")["spec"]
    assert spec["tls"] == [{"hosts": ["research.example.com"], "secretName": "tls"}]
    assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] == "research-gateway"


def test_runners_are_confined_in_each_watched_namespace():
    database = {"to": [{"ipBlock": {"cidr": "10.0.0.5/32"}}], "ports": [{"port": 5432}]}
    rendered = render(
        {"watchNamespaces": ["a", "b"], "networkPolicy": {"enabled": True, "runnerEgress": [database]}}
    )
    policies = {policy["metadata"]["namespace"]: policy["spec"] for policy in rendered.all("NetworkPolicy")}
    assert policies.keys() == {"system", "a", "b"}
    assert policies["a"]["podSelector"]["matchExpressions"] == [{"key": TASK_UID_LABEL, "operator": "Exists"}]
    assert (policies["a"]["policyTypes"], policies["a"].get("ingress")) == (["Ingress", "Egress"], None)
    assert database in policies["a"]["egress"]
