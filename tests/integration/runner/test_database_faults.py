"""Whatever happens to Postgres, the same process carries on and repeats no call."""

import time
from collections import Counter
from contextlib import contextmanager

import pytest

from research_core.store.retry import RetryPolicy
from tests.support.fork_server import patching
from tests.support.gate import Gate
from tests.support.local import Local
from tests.support.outages import lost_commits
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import Postgres
from tests.support.processes import eventually
from tests.support.proxy import Proxy


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@contextmanager
def carries_on(local, before=None):
    """Yields mid-run, with a model call in flight. `meet_fault` answers it and awaits a retry."""
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=3)
    with local.start(before) as runner:
        gate.wait()

        def meet_fault():
            gate.open()
            eventually(lambda: "trying again" in runner.output(), 90)

        yield meet_fault
        done = local.finish(runner)
    assert done.report == report
    assert done.status["attempts"] == 1
    assert Counter(local.calls()) == Counter(calls)
    assert local.database_url.split(":")[2].split("@")[0] not in done.log


def test_terminated_connections(local, postgres):
    with carries_on(local) as meet_fault:
        assert postgres.terminate_connections(local.database_url)
        meet_fault()


def test_idle_session_timeout(local, postgres):
    with carries_on(local) as meet_fault:
        postgres.configure(idle_session_timeout="300ms")
        try:
            eventually(lambda: "idle-session timeout" in postgres.log())
            meet_fault()
        finally:
            postgres.configure(idle_session_timeout=None)


@pytest.mark.parametrize(
    ("mode", "outage"),
    [("fast", 0), ("immediate", 0), pytest.param("immediate", 90, marks=pytest.mark.chaos)],
)
def test_a_restart(local, postgres, mode, outage):
    with carries_on(local) as meet_fault:
        postgres.stop(mode)
        try:
            meet_fault()
            time.sleep(outage)
        finally:
            postgres.start()


def test_a_server_that_turns_read_only(local, postgres):
    with carries_on(local) as meet_fault:
        postgres.configure(default_transaction_read_only="on")
        try:
            meet_fault()
        finally:
            postgres.configure(default_transaction_read_only=None)


def test_a_proxy_that_goes_silent(local, postgres):
    with Proxy(postgres.host, postgres.port) as proxy:
        local.env["DATABASE_URL"] = proxy.url(local.database_url)
        policy = RetryPolicy(deadline=20, operation_timeout=2)
        with carries_on(local, patching({"research_runner.local.session._AT_FIRST": policy})) as meet_fault:
            proxy.strand()
            meet_fault()


def test_a_failover_to_a_promoted_synchronous_standby(tmp_path, model, web):
    with Postgres() as primary:
        local = Local(tmp_path, primary.create_database(), model, web)
        with primary.standby() as standby:
            both = f"{primary.host}:{primary.port},{standby.host}:{standby.port}"
            local.env["DATABASE_URL"] = local.database_url.replace(f"{primary.host}:{primary.port}", both)
            with carries_on(local) as meet_fault:
                primary.stop("immediate")
                meet_fault()
                standby.promote()


def assert_runs_resumes_and_fences(local):
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=3)
    with local.start() as stale:
        gate.wait()
        assert local.run_here().report == report
        gate.open()
        assert stale.wait() == 1
    assert len(local.calls()) == len(calls) + 1
    assert local.rows("count(*)", "ledger", "AND epoch = 1 AND settled") == [(2,)]


def test_pgbouncer_in_transaction_mode(local, postgres):
    with PgBouncer(postgres) as pooler:
        local.env["DATABASE_URL"] = pooler.url(local.database_url)
        assert_runs_resumes_and_fences(local)


@pytest.mark.parametrize("mode", ["verify-full", "require"])
def test_tls(tmp_path, model, web, mode):
    with Postgres(version=15, tls=True) as server:
        url = server.create_database()
        if mode == "require":
            url = url.partition("?")[0] + "?sslmode=require"
        assert_runs_resumes_and_fences(Local(tmp_path, url, model, web))


def test_a_local_run_goes_on_by_itself_after_lost_commits_and_counts_what_it_spent(local, postgres):
    report, _ = local.undisturbed()
    early, late = Gate(nth=2), Gate(nth=4)
    local.model.before = lambda call: (early(call), late(call))
    with local.start() as runner:
        early.wait()
        with lost_commits(postgres):
            early.open()
            late.wait()
        late.open()
        done = local.finish(runner)
    assert done.report == report
    assert done.status["usage"]["tokens"] >= sum(local.model.billed)
    assert local.rows("sum(steps)", "ledger") == [(local.model.kinds().count("research"),)]
