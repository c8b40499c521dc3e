"""One writer: how attempts, started as the operator starts them, hand a thread over."""

import asyncio
import signal
from collections import Counter

import psycopg
import pytest

from research_core.api.launch import LAUNCH_VARIABLE, Exit, Launch
from research_core.api.profile import Profile, RunnerProfile
from research_core.api.task import ResearchTask
from research_core.store import runs
from research_core.store.database import Database
from research_core.store.schema import migrate
from tests.support.fork_server import patching
from tests.support.forked_runner import ForkedRunner
from tests.support.gate import Gate
from tests.support.model import Reply
from tests.support.processes import eventually
from tests.support.proxy import Proxy

TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "transcript", "pages", "ledger", "reports")
# For a replacement that would else give a frozen runner five seconds.
IMPATIENT = patching({"research_runner.takeover._SILENT_AFTER": 0.3})


def grant(local):
    async def work(conn):
        task = ResearchTask.model_validate({"metadata": {"name": local.name}, "spec": local.spec})
        budget = Profile.model_validate(local.profile).budget_for(task.spec.budget)
        await runs.register(conn, task, thread_id="thread", installation="test", budget=budget)
        return await runs.next_epoch(conn, "thread")

    async def main():
        async with Database(local.database_url) as database:
            await migrate(database)
            return await database.run(work)

    return asyncio.run(main())


def launch(local, epoch=None, *, before=None, **options):
    profile = RunnerProfile.model_validate(local.profile)
    given = Launch(
        task="default/task", thread_id="thread", epoch=epoch or grant(local), profile=profile, **options
    )
    env = {LAUNCH_VARIABLE: given.model_dump_json(), "TERMINATION_LOG": str(local.folder / "termination")}
    return ForkedRunner(
        ["run"], local.folder / f"attempt-{given.epoch}.log", env=local.env | env, before=before
    )


def everything(local):
    return {table: local.sql(f"SELECT t::text FROM research.{table} t ORDER BY 1") for table in TABLES}


def test_a_replacement_waits_for_the_draining_step_and_repeats_nothing(local):
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=2)
    with launch(local) as first:
        gate.wait()
        with launch(local, drain_seconds=120) as second:
            eventually(lambda: "waiting for the earlier attempt" in second.output(), 60)
            first.send(signal.SIGTERM)
            eventually(lambda: "stopping" in first.output())
            gate.open()
            assert (first.wait(), second.wait()) == (Exit.STOPPED, Exit.STOPPED)
    assert second.output().endswith(report + "\n")
    assert Counter(local.calls()) == Counter(calls)


def test_a_call_that_outlasts_the_drain_is_abandoned(local):
    local.model.before = gate = Gate(nth=2)
    with launch(local, drain_seconds=0.2) as runner:
        gate.wait()
        runner.send(signal.SIGTERM)
        assert runner.wait() == Exit.STOPPED
    assert local.rows("held", "holders") == [(False,)]
    assert local.rows("settled", "ledger", "ORDER BY call") == [(True,), (False,)]


def test_a_frozen_runner_that_wakes_after_its_replacement_writes_nothing(local):
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=3)
    with launch(local) as frozen:
        gate.wait()
        frozen.send(signal.SIGSTOP)
        gate.open()
        with launch(local, before=IMPATIENT) as second:
            assert second.wait(120) == Exit.STOPPED
        before = everything(local)
        frozen.send(signal.SIGCONT)
        assert frozen.wait() == Exit.STOPPED
    assert everything(local) == before
    assert local.rows("markdown", "reports") == [(report,)]
    assert len(local.calls()) == len(calls) + 1


def test_a_runner_frozen_inside_a_write_cannot_keep_the_thread(local):
    grant(local)
    with psycopg.connect(local.database_url, application_name="research:thread") as frozen:
        frozen.execute("SELECT FROM research.holders FOR SHARE")
        with launch(local, before=IMPATIENT) as second:
            assert second.wait(120) == Exit.STOPPED
        with pytest.raises(psycopg.OperationalError):
            frozen.commit()
    assert local.rows("reason", "reports") == [("ReportReady",)]


def test_a_lower_epoch_never_takes_the_thread(local):
    late = grant(local)
    grant(local)
    with launch(local, late) as runner:
        assert runner.wait() == Exit.STOPPED
    assert local.calls() == []
    assert local.rows("epoch", "holders") == [(0,)]


def test_two_runners_never_share_an_epoch(local):
    local.model.before = gate = Gate()
    epoch = grant(local)
    with launch(local, epoch) as first:
        gate.wait()
        with launch(local, epoch) as twin:
            assert twin.wait() == Exit.STOPPED
        assert len(local.model.calls) == 1
        gate.open()
        first.wait()
    assert local.rows("reason", "reports") == [("ReportReady",)]


def test_a_runner_cannot_bring_a_deleted_thread_back(local):
    local.model.before = gate = Gate(nth=2)
    with launch(local) as runner:
        gate.wait()
        local.sql("DELETE FROM research.runs")
        gate.open()
        assert runner.wait() == Exit.STOPPED
    assert not any(everything(local).values())
    assert len(local.model.calls) == 2


def test_a_runner_that_outwaits_the_database_leaves_with_its_own_code(local, postgres):
    local.model.before = gate = Gate(nth=2)
    with Proxy(postgres.host, postgres.port) as proxy:
        local.env["DATABASE_URL"] = proxy.url(local.database_url)
        with launch(local, database_deadline=1) as runner:
            gate.wait()
            proxy.cut()
            assert runner.wait() == Exit.DATABASE_DOWN
    assert "Postgres is unavailable" in (local.folder / "termination").read_text()


def test_a_wait_for_the_model_is_visible_and_ends_on_sigterm(local):
    local.model.before = lambda call: Reply.error(429, "slow down", headers={"Retry-After": "200"})
    with launch(local, drain_seconds=200) as runner:
        (waiting,) = eventually(lambda: local.rows("waiting", "holders", "AND waiting IS NOT NULL"), 60)[0]
        assert waiting == "The model server answered 429: slow down. Trying again in 200s."
        runner.send(signal.SIGTERM)
        assert runner.wait() == Exit.STOPPED
    assert len(local.model.calls) == 1


def test_a_budget_that_is_raised_mid_run_applies_to_the_next_call(local):
    local.spec["budget"] = {"steps": 2}
    local.model.before = gate = Gate(nth=2)
    with launch(local) as runner:
        gate.wait()
        local.sql("""UPDATE research.runs SET budget = budget || '{"steps": 10}'""")
        gate.open()
        runner.wait()
    assert local.rows("reason", "reports") == [("ReportReady",)]
