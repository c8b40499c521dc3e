"""A real API server and no operator: each test writes the status and files that it needs."""

import json

import pytest

from research_core.api.base import API_VERSION
from research_core.api.changes import Changes
from research_core.report.changes import write as write_changes
from tests.integration.cli.plugin import Plugin
from tests.support.installation import install_crds


class StandInOperator:
    def __init__(self, plane, namespace):
        self.plane, self.namespace = plane, namespace

    def task(self, name, status=None, **spec):
        body = {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": {"name": name}}
        self.plane.apply(body | {"spec": {"prompt": "Why?", **spec}}, namespace=self.namespace)
        if status:
            self.status(name, **status)

    def status(self, name, **status):
        patch = json.dumps({"status": status})
        self.kubectl("patch", "rt", name, "--subresource=status", "--type=merge", "-p", patch)

    def finish(self, name, report, *, evidence=None, history=(), changes=None, **status):
        files = {"report.md": report, "evidence.json": json.dumps(evidence or {})}
        files["history.json"] = json.dumps(history)
        if changes:
            files["changes.md"] = write_changes(Changes.model_validate(changes))
            files["evidence.json"] = json.dumps((evidence or {}) | {"changes": changes})
            status["changes"] = changes["counts"]
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": files}
        self.kubectl("create", "-f", "-", input=json.dumps(body))
        published = {"configMap": name, "bytes": len(report.encode()), "sha256": "0"}
        self.status(
            name, **{"phase": "Succeeded", "report": published, "history": {"configMap": name}} | status
        )

    def kubectl(self, *args, **options):
        return self.plane.kubectl("-n", self.namespace, *args, **options)


@pytest.fixture(scope="session")
def plane(control_plane):
    install_crds(control_plane)
    return control_plane


@pytest.fixture
def research(plane):
    return Plugin(plane.kubeconfig, plane.create_namespace())


@pytest.fixture
def operator(plane, research):
    return StandInOperator(plane, research.namespace)
