"""The chart on OpenShift, and inside another chart."""

import shutil

from research_core.api.task import ResearchTask
from research_operator.task import manifests
from tests.support import openshift
from tests.support.chart import render
from tests.support.cluster import CHART

ON_OPENSHIFT = ("--api-versions", openshift.API_VERSION)


def test_openshift_admits_every_pod_and_lets_runners_reach_its_dns():
    values = {"gateway": {"enabled": True}, "networkPolicy": {"enabled": True, "runnerNamespaces": ["a"]}}
    rendered = render(values, *ON_OPENSHIFT)
    task = ResearchTask.model_validate(
        {"metadata": {"name": "why", "namespace": "a", "uid": "1"}, "spec": {"prompt": "Why?"}}
    )
    runner = manifests.pod(task, rendered.settings, epoch=1, with_ca=True)
    for pod in (rendered.pod(), rendered.pod("research-gateway"), runner):
        assert openshift.refusals(pod["spec"]) == []
        assert pod["spec"]["securityContext"]["runAsNonRoot"]

    egress = rendered.one("NetworkPolicy", "system.research-runners")["spec"]["egress"]
    [dns] = [rule for rule in egress if "openshift-dns" in str(rule.get("to"))]
    assert {(port["port"], port["protocol"]) for port in dns["ports"]} == {(5353, "UDP"), (5353, "TCP")}


def test_other_clusters_keep_the_fixed_user_and_openshift_keeps_a_chosen_one():
    plain = render().pod()["spec"]
    assert (plain["securityContext"]["runAsUser"], plain["securityContext"]["runAsGroup"]) == (65532, 65532)
    assert "runAsUser" in openshift.refusals(plain)
    chosen = render({"podSecurityContext": {"runAsUser": 1000680001}}, *ON_OPENSHIFT).pod()["spec"]
    assert chosen["securityContext"]["runAsUser"] == 1000680001


def test_a_parent_chart_can_switch_it_on_and_off_and_have_globals(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts" / CHART.name)
    (tmp_path / "Chart.yaml").write_text(
        "{apiVersion: v2, name: parent, version: 1.0.0, dependencies:"
        " [{name: research-operator, version: '*', condition: research-operator.enabled}]}"
    )
    values = {"global": {"team": "a"}, "research-operator": {"enabled": True, "replicas": 2}}
    assert render(values, chart=tmp_path).one("Deployment")["spec"]["replicas"] == 2
    assert render({"research-operator": {"enabled": False}}, chart=tmp_path).objects == []
