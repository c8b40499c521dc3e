import pytest

from research_core.api.crd import manifests


@pytest.fixture(scope="session")
def api(control_plane):
    """The shared API server, with the CRDs."""
    control_plane.apply(*manifests())
    control_plane.kubectl("wait", "crd", "--all", "--for=condition=Established", "--timeout=2m")
    return control_plane


@pytest.fixture
def namespace(api):
    return api.create_namespace()
