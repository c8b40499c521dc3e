"""Fixtures for every suite. Servers start on first use, once in each pytest process."""

import gc
import os
import signal
from collections.abc import Generator, Iterator
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from research_runner import startup
from tests.support import installer, seal, tools
from tests.support.control_plane import ControlPlane
from tests.support.postgres import Postgres

tools.add_to_path()
startup.trim_libraries()  # so that the agent in memory has its libraries as the real runner does
# A shell's background job ignores Ctrl-C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Property tests are seeded, and a busy machine cannot fail them.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Seal the network before any worker, thread or server starts, so that all of them are inside."""
    stack = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(installer.serving())
    if "CLUSTER_HOST" in os.environ:  # pods must reach the tests' servers
        seal.forget_proxies()
    else:
        seal.seal()


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    """Modules and test items last the whole run, so the garbage collector is spared looking through them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_report_header() -> str:
    if seal.is_sealed():
        return "network: sealed, with only loopback"
    if "CLUSTER_HOST" not in os.environ:
        return "network: NOT SEALED, since no network namespace can be made here"
    if os.environ.get("CLUSTER") == "node":
        return "network: the node's own, which has no way out"
    return "network: NOT SEALED, since the cluster needs the machine's"


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """A shared server. A test that stops or reconfigures one makes its own `Postgres()`."""
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres: Postgres) -> Iterator[str]:
    """An empty database whose owner has CREATEROLE and is no superuser."""
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture(scope="session")
def control_plane() -> Iterator[ControlPlane]:
    """A shared API server. Keep to a namespace from `create_namespace()`."""
    with ControlPlane() as plane:
        yield plane


def _skip_if_a_tool_is_missing() -> Generator[None, None, None]:
    try:
        return (yield)
    except tools.MissingToolError as error:
        reason = str(error)
    tools.skip_or_fail(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    return (yield from _skip_if_a_tool_is_missing())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    return (yield from _skip_if_a_tool_is_missing())


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    not_run = [
        report for report in terminalreporter.stats.get("skipped", []) if "NOT RUN" in str(report.longrepr)
    ]
    if not_run:
        title = f"{len(not_run)} TESTS DID NOT RUN: this machine lacks what they need"
        terminalreporter.write_sep("!", title, red=True, bold=True)
