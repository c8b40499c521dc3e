"""Fixtures for tests that run inside hack/with-cluster."""

from collections.abc import Generator, Iterator

import pytest

from tests.support.cluster import Cluster
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def cluster() -> Cluster:
    return Cluster()


@pytest.fixture(scope="session")
def postgres(cluster: Cluster) -> Iterator[Postgres]:
    """Outside the cluster, where pods can reach it. `database_url` uses this server here."""
    with Postgres(cluster.host) as server:
        yield server


@pytest.fixture
def namespace(cluster: Cluster) -> Iterator[str]:
    """A fresh namespace that enforces the `restricted` Pod Security level."""
    name = cluster.create_namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    yield name
    cluster.kubectl("delete", "namespace", name, "--wait=false", "--ignore-not-found")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Function) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Add the state of the cluster to a failure, since the cluster is gone by the time anyone reads it."""
    report = yield
    if report.failed and (cluster := item.funcargs.get("cluster")):
        for name in cluster.kubectl("get", "namespaces", "-o", "name", check=False).stdout.split():
            name = name.removeprefix("namespace/")
            if not name.startswith(("kube-", "local-path-")):
                report.sections.append((f"namespace {name}", cluster.diagnose(name)))
    return report
