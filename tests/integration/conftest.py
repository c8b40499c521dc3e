"""One installation for all the tests that need no settings of their own."""

from collections.abc import Iterator

import pytest

from research_core.kube.client import SCHEDULES, TASKS
from tests.support.control_plane import ControlPlane
from tests.support.installation import Installation, install_crds
from tests.support.kubelet import real_runner
from tests.support.postgres import Postgres

PROFILES = {
    "capped": {"limits": {"budget": {"steps": 50}}},
    "unpriced": {"model": {"price": None}},
    "keyed": {"model": {"apiKeySecret": {"name": "research-model", "key": "api-key"}}},
    "servers": {
        "mcp": {
            name: {
                "url": "http://127.0.0.1:1/mcp",
                "tools": ["search"],
                "tokenSecret": {"name": name, "key": "token"},
            }
            for name in ("wiki", "tickets")
        }
    },
    "private": {"namespaces": ["elsewhere"]},
}


@pytest.fixture(scope="session")
def shared_installation(postgres: Postgres) -> Iterator[Installation]:
    """It serves every namespace, so it has an API server of its own."""
    with ControlPlane() as plane:
        install_crds(plane)
        plane.start_controllers()
        with Installation(plane, postgres.create_database(), profiles=PROFILES, forked=True) as installation:
            yield installation


@pytest.fixture
def installation(shared_installation: Installation) -> Iterator[Installation]:
    """The shared installation with a fresh namespace, whose tasks are deleted afterwards."""
    it, before = shared_installation, shared_installation.namespace
    it.namespace = it.plane.create_namespace()
    it.model.calls.clear()
    it.web.calls.clear()
    yield it
    for kind in (SCHEDULES, TASKS):
        it.request("DELETE", kind.path(it.namespace))
    for sandbox in list(it.kubelet.sandboxes.values()):
        if sandbox.container and sandbox.pod["metadata"]["namespace"] == it.namespace:
            sandbox.container.kill()  # its calls would be counted in the next test
    it.namespace, it.model.before, it.web.before = before, None, None
    it.kubelet.runtime, it.kubelet.hold = real_runner, lambda pod: None
    if not it.operator.running:
        it.restart_operator()
