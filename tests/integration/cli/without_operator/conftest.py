"""A real API server and no operator: each test writes the status and files that it needs."""

import json

import pytest

from research_core.api.base import API_VERSION
from research_core.api.changes import Changes
from research_core.kube.client import CONFIG_MAPS, TASKS
from research_core.report.changes import write as write_changes
from tests.integration.cli.plugin import Plugin
from tests.support.installation import install_crds


class StandInOperator:
    def __init__(self, plane, api, namespace):
        self.plane, self.api, self.namespace = plane, api, namespace

    def task(self, name, status=None, **spec):
        body = {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": {"name": name}}
        spec = {field: it for field, it in {"prompt": "Why?", **spec}.items() if it is not None}
        self._send("POST", TASKS.path(self.namespace), body | {"spec": spec})
        if status:
            self.status(name, **status)

    def status(self, name, **status):
        self._send("PATCH", TASKS.path(self.namespace, name, "status"), {"status": status})

    def finish(self, name, report, *, evidence=None, history=(), changes=None, **status):
        files = {"report.md": report, "evidence.json": json.dumps(evidence or {})}
        files["history.json"] = json.dumps(history)
        if changes:
            files["changes.md"] = write_changes(Changes.model_validate(changes))
            files["evidence.json"] = json.dumps((evidence or {}) | {"changes": changes})
            status["changes"] = changes["counts"]
        self._send("POST", CONFIG_MAPS.path(self.namespace), {"metadata": {"name": name}, "data": files})
        published = {"configMap": name, "bytes": len(report.encode()), "sha256": "0"}
        self.status(
            name, **{"phase": "Succeeded", "report": published, "history": {"configMap": name}} | status
        )

    def kubectl(self, *args, **options):
        return self.plane.kubectl("-n", self.namespace, *args, **options)

    def _send(self, method, path, body):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self.api.request(
            method, path, json=body, headers=headers, params={"fieldValidation": "Strict"}
        )
        assert response.is_success, response.text


@pytest.fixture(scope="session")
def plane(control_plane):
    install_crds(control_plane)
    return control_plane


@pytest.fixture(scope="session")
def api(plane):
    with plane.client() as client:
        yield client


@pytest.fixture
def research(plane):
    return Plugin(plane.kubeconfig, plane.create_namespace())


@pytest.fixture
def operator(plane, api, research):
    return StandInOperator(plane, api, research.namespace)
