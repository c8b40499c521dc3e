"""What a task's login can and cannot do, and what its runner cannot do to the operator."""

import json
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support.installation import Installation
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import Postgres
from tests.support.processes import eventually
from tests.support.stand_in_runner import EVIDENCE, Gate, StandInRunners

TABLES = (
    "runs",
    "holders",
    "checkpoints",
    "checkpoint_blobs",
    "transcript",
    "pages",
    "replaced_pages",
    "ledger",
    "reports",
)
FORBIDDEN = [
    "UPDATE research.runs SET budget = '{}'",
    "DELETE FROM research.runs",
    "DELETE FROM research.ledger",
    "UPDATE research.transcript SET summary = ''",
    "UPDATE research.checkpoints SET thread_id = '{other}'",
    "INSERT INTO research.reports VALUES ('{other}', '', '', '', '', '{}')",
    "INSERT INTO research.checkpoints (thread_id, checkpoint_id, checkpoint) VALUES ('{other}', 'z', '{}')",
    "SELECT * FROM research.logins",
    "TRUNCATE research.checkpoints",
    "LOCK TABLE research.holders",
    "LOCK TABLE research.checkpoints IN SHARE MODE",
    "CREATE TABLE research.mine ()",
    "CREATE TABLE public.mine ()",
    "ALTER TABLE research.pages DISABLE ROW LEVEL SECURITY",
    "DROP TABLE research.pages",
    'SET ROLE "research_{other}"',
    "ALTER ROLE \"research_{other}\" PASSWORD 'mine'",
    "ALTER ROLE CURRENT_USER CONNECTION LIMIT 100",
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'research_{other}'",
]


@pytest.fixture(scope="module", params=[15, 18])
def isolated(request, plane):
    """An installation on each version, over verified TLS, whose runners stay until they are stopped."""
    with Postgres(version=request.param, tls=True) as server:
        url, namespaces, runners = (
            server.create_database(),
            [plane.create_namespace()],
            StandInRunners(Gate()),
        )
        with Installation(plane, url, namespaces=namespaces, runtime=runners, forked=True) as installation:
            yield installation


def start(installation):
    """A running task's name, its thread and its login."""
    name = installation.create()
    thread = installation.wait(name, "Running", progress={"steps": 1})["threadId"]
    return name, thread, installation.sandboxes(name)[0].env["DATABASE_URL"]


def test_a_login_sees_and_changes_only_its_own_rows(isolated):
    (_, mine, url), (_, other, _) = start(isolated), start(isolated)
    assert urlsplit(isolated.database_url).password not in url
    with psycopg.connect(url, autocommit=True) as connection:
        seen = {
            row for table in TABLES for row in connection.execute(f"SELECT thread_id FROM research.{table}")
        }
        assert seen == {(mine,)}
        assert connection.execute("UPDATE research.holders SET waiting = NULL").rowcount == 1
        assert connection.execute("UPDATE research.ledger SET cost = 0").rowcount == 0
        for statement in FORBIDDEN:
            with pytest.raises(psycopg.errors.InsufficientPrivilege), connection.transaction():
                connection.execute(statement.replace("{other}", other))


def test_the_runner_gets_a_copy_of_the_ca(isolated):
    name, _, url = start(isolated)
    assert f"sslrootcert={isolated.sandboxes(name)[0].folder}/ca.crt" in url
    assert "sslmode=verify-full" in url


def test_locks_and_objects_of_a_runners_own_do_not_hold_up_its_deletion(isolated):
    name, thread, url = start(isolated)
    connection = psycopg.connect(url)
    connection.execute("CREATE TEMP TABLE mine (); SELECT lo_create(0)")
    connection.commit()
    connection.execute("UPDATE research.holders SET waiting = 'x'; ALTER ROLE CURRENT_USER PASSWORD 'mine'")
    start(isolated)
    isolated.delete(name)
    eventually(lambda: not isolated.sql("SELECT 1 FROM research.runs WHERE thread_id = %s", thread))
    assert not isolated.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", f"research_{thread}")
    with pytest.raises(psycopg.OperationalError):
        connection.execute("SELECT 1")


def test_without_createrole_shared_works_and_role_says_what_to_do(install, postgres):
    url = postgres.create_database(createrole=False)
    installation = install(url, settings={"isolation": "shared"})
    name = installation.create()
    installation.wait(name, "Succeeded")
    assert installation.sandboxes(name)[0].env["DATABASE_URL"] == url

    installation.operator.stop()
    installation.configure({"isolation": "role"})
    remedy = "choose database.isolation: shared"
    for flags, code in (((), 1), (("--defer",), 0)):
        done = installation.migrate("--config", installation.config, *flags)
        assert (done.returncode, remedy in done.stderr.splitlines()[-1]) == (code, True)

    installation.restart_operator()
    eventually(lambda: remedy in (installation.health()["roleRefusal"] or {}).get("remedy", ""))
    assert (
        remedy in installation.wait(installation.create("held"), "Pending", reason="RoleRefused")["message"]
    )
    postgres.sql(f"ALTER ROLE {urlsplit(url).username} CREATEROLE")
    installation.wait("held", "Succeeded", attempts=1)
    eventually(lambda: not installation.health()["roleRefusal"])


def test_roles_work_through_pgbouncer(install, postgres):
    with PgBouncer(postgres) as pooler:
        installation = install(pooler.url(postgres.create_database()))
        role = "research_" + installation.wait(installation.create(), "Succeeded", attempts=1)["threadId"]
        eventually(lambda: not installation.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", role))


def test_junk_in_a_thread_is_cleaned_and_stalls_nobody(installation, runners):
    junk = ([], "text", {"ts": "0001-01-01T00:00:00+23:00", "channel_values": [1]})

    long = ["\x1b[31m" + "q" * 2000] * 40

    def scribble(runner):
        insert = "INSERT INTO research.checkpoints VALUES (%s, '', %s, NULL, NULL, %s, '{\"step\": \"x\"}')"
        for step, checkpoint in enumerate(junk):
            runner.sql(insert, [runner.thread_id, f"{step:08d}", json.dumps(checkpoint)])
        plan = json.dumps(
            {"questions": long, "outline": long, "assumptions": [[1]], "edit": {"questions": 7}}
        )
        runner.sql(
            "INSERT INTO research.transcript VALUES (%s, 99, 0, 'plan', '', -5, %s)", [runner.thread_id, plan]
        )
        runner.checkpoint("rm -rf", steps="NaN", searches=-1, pages=10**30)
        runner.update_holder(waiting="\x1b]0;title\x07\nnext", epoch=2**31 - 1)
        runner.wait_for(Gate())

    runners.scripts["junk"] = scribble
    status = installation.wait(installation.create("junk"), message="]0;title next", attempts=1)
    del status["progress"]["checkpointTime"]
    assert status["progress"] == {"steps": 0, "searches": 0, "pages": 0, "checkpointId": "00000003"}
    assert status["plan"] == ["[31m" + "q" * 495 + "…"] * 30
    assert (status["outline"], "assumptions" in status) == (["[31m" + "q" * 195 + "…"] * 30, False)
    installation.wait(installation.create(), "Succeeded")


@pytest.mark.parametrize(
    "report",
    [("Text.", "{"), ("Text.", EVIDENCE, "Made up"), (" ",), ("a" * (2**24 + 1),)],
    ids=["evidence", "reason", "blank", "too large"],
)
def test_a_malformed_report_is_no_success(installation, runners, report):
    runners.default = lambda runner: runner.finish(*report)
    assert "report" not in installation.wait(installation.create(), "Failed", reason="InvalidReport")


def test_evidence_above_the_limit_costs_the_evidence_and_not_the_report(installation, runners):
    runners.default = lambda runner: runner.finish("The report.", " " * 2**24 + EVIDENCE)
    assert "Trimmed" in installation.wait(name := installation.create(), "Succeeded")["message"]
    assert installation.report(name) == "The report."
