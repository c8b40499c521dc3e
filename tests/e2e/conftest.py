"""Fixtures for tests that run inside hack/with-cluster."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import pytest

from tests.e2e.release import NAMESPACE, RESTRICTED, Release
from tests.e2e.servers import Servers
from tests.e2e.tasks import Task
from tests.support.cluster import Cluster
from tests.support.mcp_server import StandInWiki
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.web import StandInWeb


@dataclass(frozen=True)
class Outcome:
    report: str
    calls: Counter[str]


@pytest.fixture(scope="session")
def cluster() -> Cluster:
    return Cluster()


@pytest.fixture(scope="session")
def postgres(cluster: Cluster) -> Iterator[Postgres]:
    """Outside the cluster, where pods can reach it. `database_url` uses this server here."""
    with Postgres(cluster.host, tls=True) as server:
        yield server


@pytest.fixture(scope="session")
def servers(cluster: Cluster) -> Iterator[Servers]:
    with (
        StandInModel(cluster.host) as model,
        StandInWeb(cluster.host) as web,
        StandInWiki(cluster.host) as wiki,
    ):
        yield Servers(cluster.host, model, web, wiki)


@pytest.fixture(scope="session")
def release(cluster: Cluster, postgres: Postgres, servers: Servers) -> Release:
    """As the last test left it. `installed` puts the usual values back."""
    return Release(cluster, postgres, servers)


@pytest.fixture(scope="session")
def undisturbed(cluster: Cluster, release: Release, servers: Servers) -> Outcome:
    """What the example task gives when nothing goes wrong."""
    release.install()
    servers.forget()
    task = Task(cluster, cluster.create_namespace(labels=RESTRICTED))
    outcome = Outcome(task.report(), servers.calls())
    assert task.status()["attempts"] == 1
    task.kubectl("delete", "researchtask", task.name)
    return outcome


@pytest.fixture
def installed(release: Release) -> None:
    release.install()


@pytest.fixture
def namespace(cluster: Cluster, servers: Servers) -> Iterator[str]:
    """A fresh namespace that enforces the `restricted` Pod Security level. No call has been counted yet."""
    servers.forget()
    name = cluster.create_namespace(labels=RESTRICTED)
    yield name
    # At once, so that no leftover runner adds to the next test's calls.
    cluster.kubectl(
        "delete", "researchtasks,pods", "--all", "-n", name, "--force", "--wait=false", check=False
    )
    cluster.kubectl("delete", "namespace", name, "--wait=false", "--ignore-not-found")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Function) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Add the state of the cluster to a failure, since the cluster is gone by the time anyone reads it."""
    report = yield
    if report.failed and (cluster := item.funcargs.get("cluster")):
        for name in (NAMESPACE, item.funcargs.get("namespace")):
            if name:
                report.sections.append((f"namespace {name}", cluster.diagnose(name)))
    return report
