import pytest

from tests.integration.gateway import visiting
from tests.integration.gateway.harness import EDIT, Gateway, StandInOperator, Team, sign_in
from tests.support.browser import SCREENS, chromium, watched_page
from tests.support.installation import install_crds


@pytest.fixture(scope="session")
def plane(control_plane):
    install_crds(control_plane)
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


@pytest.fixture(params=SCREENS)
def screen(request):
    """Options for `watched_page`."""
    return SCREENS[request.param]


@pytest.fixture
def page(browser, gateway, team, screen):
    with watched_page(browser, gateway.url, **screen) as opened:
        sign_in(opened, team.token(*EDIT))
        yield opened


@pytest.fixture
def visitor(gateway):
    return gateway.client(Accept="text/html")


@pytest.fixture
def tasks(team, operator):
    operator.finish(team.create("done"))
    operator.status(team.create("waiting", approval="Required"), **visiting.PLAN)
    operator.status(team.create("failed"), phase="Failed")
    return team.specs()


@pytest.fixture
def token(visitor, team):
    """That of the editor `ann`, who is signed in."""
    visiting.sign_in(visitor, made := team.token(*EDIT, name="ann"))
    return made
