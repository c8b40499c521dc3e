"""Postgres loses commits, turns read-only, fills up or is down at the start, and every task goes on."""

import time

import psycopg
import pytest

from tests.integration.cli.plugin import Plugin
from tests.support import outages
from tests.support.gate import Gate
from tests.support.installation import Installation
from tests.support.kubelet import real_runner
from tests.support.postgres import Postgres
from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate as StandInGate
from tests.support.stand_in_runner import StandInRunners


@pytest.fixture(scope="module")
def postgres():
    with Postgres(settings={"max_connections": "25"}) as server:
        yield server


@pytest.fixture(scope="module")
def shared(plane, postgres):
    settings = {"timing": {"hang": "6s", "drain": "1s"}}
    with Installation(
        plane,
        postgres.create_database(),
        namespaces=[plane.create_namespace()],
        settings=settings,
        forked=True,
    ) as it:
        it.undisturbed = it.wait(it.create("undisturbed"), "Succeeded")
        yield it


@pytest.fixture
def it(shared):
    shared.kubelet.runtime, shared.kubelet.clock_skew, shared.model.before = real_runner, 0, None
    shared.model.billed.clear()
    return shared


def database_check(it):
    checks = Plugin(it.plane.kubeconfig, it.namespace).json("doctor", status=1)
    return next(check for check in checks if check["name"] == "database")


@pytest.mark.parametrize("lost", ["the last steps", "the whole thread", "the last steps and the runner"])
def test_after_a_failover_to_a_lagging_standby_the_run_resumes_and_its_spending_counts(it, postgres, lost):
    early, late = Gate(nth=2), Gate(nth=4)
    it.model.before = lambda call: (early(call), late(call))
    name = lost.replace(" ", "-")
    if lost != "the whole thread":
        it.create(name)
        early.wait()
    with outages.lost_commits(postgres):
        if lost == "the whole thread":
            it.create(name)
        early.open()
        late.wait()
        billed = sum(it.model.billed)
        it.wait(name, "Running", usage={"tokens": billed})
        if lost.endswith("runner"):
            it.operator.kill()
            it.sandboxes(name)[0].container.kill()
    if lost.endswith("runner"):
        it.restart_operator()
    late.open()

    status = it.wait(name, "Succeeded", attempts=2)
    assert it.report(name) == it.report("undisturbed")
    if lost.endswith("runner"):  # nobody lived to tell of the call that was in flight
        assert status["usage"]["tokens"] >= it.undisturbed["usage"]["tokens"] + billed - it.model.billed[0]
    else:
        assert status["usage"]["tokens"] >= sum(it.model.billed) > it.undisturbed["usage"]["tokens"]
        assert "crashes" not in status, status["crashes"]["message"] + it.operator.output()[-1500:]
    if lost == "the last steps":
        it.wait(it.create(from_={"task": name}), "Succeeded", attempts=1)


def test_a_runner_that_gets_no_connection_waits_and_is_not_taken_for_hung(it, postgres):
    it.wait(it.create("crowded-out", approval="Required"), "AwaitingApproval")
    with outages.no_free_connections(postgres):
        it.edit("crowded-out", approval="Approved")
        status = it.wait("crowded-out", reason="DatabaseUnavailable", attempts=2)
        assert "no free connection" in status["message"]
        until = time.monotonic() + 7  # past timing.hang
        assert it.operator.metric("research_database_unavailable", cause="no_connections") == 1
        eventually(lambda: not it.health()["databaseReachable"])
        assert "max_connections" in database_check(it)["remedy"]
        time.sleep(max(until - time.monotonic(), 0))
    assert "crashes" not in it.wait("crowded-out", "Succeeded", attempts=2)


def test_a_read_only_server_shows_everywhere_and_spends_no_time_budget(it, postgres):
    it.model.before = gate = Gate(nth=2)
    it.create("running", budget={"time": "10s"})
    gate.wait()
    with outages.read_only(postgres):
        until = time.monotonic() + 10
        gate.open()
        it.create("new")
        for name, phase in (("running", "Running"), ("new", "Pending")):
            assert "read-only" in it.wait(name, phase, reason="DatabaseUnavailable")["message"]
        eventually(lambda: it.operator.metric("research_database_unavailable", cause="read_only") == 1)
        assert it.operator.metric("research_database_up") == 0
        eventually(lambda: not it.health()["databaseReachable"])
        assert "read-only" in database_check(it)["detail"]
        time.sleep(max(until - time.monotonic(), 0))
    for name in ("running", "new"):
        assert "crashes" not in it.wait(name, "Succeeded", attempts=1)


def test_a_node_whose_clock_is_behind_neither_hangs_a_runner_nor_hides_its_checkpoints(it):
    it.wait(it.create("moved", approval="Required"), "AwaitingApproval")
    it.sql(
        "UPDATE research.holders SET heartbeat = now() - interval '1h' WHERE thread_id = %s", it.uid("moved")
    )
    it.kubelet.clock_skew = -120
    it.edit("moved", approval="Approved")
    assert "crashes" not in it.wait("moved", "Succeeded", attempts=2)


def test_an_operator_starts_while_postgres_is_down_and_migrates_when_it_is_back(install, postgres):
    it = install(runtime=StandInRunners())
    it.operator.stop()
    it.sql("DROP SCHEMA research CASCADE")
    postgres.stop()
    try:
        assert it.migrate("--defer", "--config", it.config).returncode == 0
        it.restart_operator()
        it.wait(it.create("early"), "Pending", reason="DatabaseUnavailable")
    finally:
        postgres.start()
    it.wait("early", "Succeeded", attempts=1)


def test_a_schema_that_is_too_new_stops_an_operator_that_could_not_check_it_at_its_start(it):
    it.sql("INSERT INTO research.migrations VALUES (99)")
    it.restart_operator()
    assert "schema" in it.wait(it.create("too-old"), reason="DatabaseUnavailable")["message"]
    it.sql("DELETE FROM research.migrations WHERE version = 99")
    it.wait("too-old", "Succeeded", attempts=1)


def test_commits_that_wait_for_a_lost_standby_are_an_outage(it, postgres):
    it.model.before = gate = Gate(nth=2)
    it.create("waiting")
    gate.wait()
    postgres.configure(synchronous_standby_names="lost")
    try:
        gate.open()
        assert "standby" in it.wait("waiting", "Running", reason="DatabaseUnavailable")["message"]
    finally:
        postgres.configure(synchronous_standby_names=None)
    assert "crashes" not in it.wait("waiting", "Succeeded", attempts=1)


def test_a_runner_that_holds_its_row_cannot_keep_lost_spending_out(it):
    it.kubelet.runtime = StandInRunners(gate := StandInGate())
    thread = it.wait(it.create("locked"), "Running", usage={"tokens": 110})["threadId"]
    with psycopg.connect(it.sandboxes("locked")[0].env["DATABASE_URL"]) as held:
        held.execute("SELECT FROM research.holders FOR UPDATE")
        it.sql("DELETE FROM research.ledger WHERE thread_id = %s", thread)
        it.edit("locked", priority=1)
        eventually(lambda: it.sql("SELECT 1 FROM research.ledger WHERE thread_id = %s", thread))
        with pytest.raises(psycopg.OperationalError):
            held.execute("SELECT 1")
    gate.set()
    assert it.wait("locked", "Succeeded")["usage"]["tokens"] == 220
