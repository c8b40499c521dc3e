import pytest

from tests.support.installation import install_crds


@pytest.fixture(scope="session")
def api(control_plane):
    """The shared API server, with the CRDs."""
    install_crds(control_plane)
    return control_plane


@pytest.fixture
def namespace(api):
    return api.create_namespace()
