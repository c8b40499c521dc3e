import pytest

from research_core.api.crd import manifests
from tests.integration.gateway.harness import EDIT, Gateway, StandInOperator, Team
from tests.support.browser import chromium


@pytest.fixture(scope="session")
def plane(control_plane):
    control_plane.apply(*manifests())
    control_plane.kubectl("wait", "crd", "--all", "--for=condition=Established", "--timeout=2m")
    return control_plane


@pytest.fixture(scope="session")
def gateway(plane, tmp_path_factory):
    """It runs on the admin's kubeconfig, so any use of its own login would show as a missing refusal."""
    with Gateway(plane.kubeconfig, tmp_path_factory.mktemp("gateway")) as running:
        yield running


@pytest.fixture
def team(plane):
    made = Team(plane)
    yield made
    made.admin.close()


@pytest.fixture
def operator(team):
    return StandInOperator(team)


@pytest.fixture
def editor(gateway, team):
    return gateway.client(team.token(*EDIT))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
