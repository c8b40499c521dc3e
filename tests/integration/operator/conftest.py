import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from tests.support.control_plane import ControlPlane
from tests.support.installation import Installation, install_crds
from tests.support.postgres import Postgres
from tests.support.stand_in_runner import StandInRunners


@pytest.fixture
def runners(installation: Installation) -> StandInRunners:
    """Stand-in runners for the shared installation."""
    installation.kubelet.runtime = runners = StandInRunners()
    return runners


@pytest.fixture(scope="session")
def plane(control_plane: ControlPlane) -> ControlPlane:
    install_crds(control_plane)
    return control_plane


@pytest.fixture
def install(plane: ControlPlane, postgres: Postgres) -> Iterator[Callable[..., Installation]]:
    """Make an installation with settings of its own, for fresh namespaces and with Roles only."""
    with contextlib.ExitStack() as stack:

        def make(
            database_url: str = "", *, namespaces: int = 1, forked: bool = True, **options: Any
        ) -> Installation:
            served = [plane.create_namespace() for _ in range(namespaces)]
            url = database_url or postgres.create_database()
            return stack.enter_context(Installation(plane, url, namespaces=served, forked=forked, **options))

        yield make
