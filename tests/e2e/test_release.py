"""Upgrading, uninstalling, and installing with Roles only."""

import json
import shutil

from research_core.api.crd import manifests
from tests.e2e.release import NAME, NAMESPACE
from tests.e2e.tasks import Task
from tests.support.cluster import CHART

CRD = "researchtasks.research-operator.dev"


def test_an_image_that_will_not_pull_shows_in_status_until_an_upgrade_mends_it(cluster, namespace, release):
    release.install(images=cluster.image_values | {"runner": {"repository": "localhost/missing", "tag": "1"}})
    task = Task(cluster, namespace)
    assert "localhost/missing:1" in task.stalled("ImagePullFailed")
    release.install()
    assert task.report()


def test_an_upgrade_updates_the_crds(installed, cluster, tmp_path):
    def columns():
        return cluster.get("crd", CRD)["spec"]["versions"][0]["additionalPrinterColumns"]

    older = shutil.copytree(CHART, tmp_path / "chart")
    template = older / "templates" / "crds.yaml"
    template.write_text(template.read_text().replace("name: Stage", "name: Older"))
    cluster.helm("upgrade", NAME, older, "-n", NAMESPACE, "--reuse-values")
    assert "Older" in json.dumps(columns())
    cluster.helm("upgrade", NAME, CHART, "-n", NAMESPACE, "--reuse-values")
    assert columns() == manifests()[0]["spec"]["versions"][0]["additionalPrinterColumns"]


def test_uninstalling_keeps_tasks_and_data_for_the_next_installation(installed, cluster, namespace, release):
    task = Task(cluster, namespace)
    report = task.report()
    release.uninstall()
    assert task.report() == report
    assert release.rows("reports", task.uid) == 1

    release.install()
    follow_up = Task(
        cluster, namespace, "follow-up", prompt="What is its default?", **{"from": {"task": task.name}}
    )
    assert "idle_session_timeout" in follow_up.report()


def test_with_watch_namespaces_roles_are_enough(installed, cluster, namespace, release):
    release.uninstall()
    release.install(watchNamespaces=[namespace], crds={"install": False})
    ours = f"app.kubernetes.io/instance={NAME}"
    assert cluster.get("clusterroles,clusterrolebindings", "-l", ours)["items"] == []

    elsewhere = Task(cluster, "default")
    try:
        assert Task(cluster, namespace).report()
        assert elsewhere.status() == {"observedGeneration": -1}
        assert (
            "forbidden"
            not in cluster.kubectl("logs", "-n", NAMESPACE, "deploy/research-operator").stdout.lower()
        )
    finally:
        elsewhere.kubectl("delete", "researchtask", elsewhere.name)
        release.uninstall()  # before its Roles go with the namespace
