"""A task gets and uses a role of its own on stand-ins for Supabase and Neon."""

from urllib.parse import urlsplit

import pytest

from research_core.store import roles
from research_core.store.database import Database
from tests.integration.cli.plugin import Plugin
from tests.support.managed_postgres import StandInNeon, StandInSupabase
from tests.support.processes import eventually
from tests.support.stand_in_runner import StandInRunners


def test_supabases_pooler_gets_its_suffix_and_no_grant_crashes_it(install, postgres):
    with StandInSupabase(postgres) as supabase:
        it = install(supabase.url(postgres.create_database(), supabase.PROJECT), runtime=StandInRunners())
        role = "research_" + it.wait(it.create("task"), "Succeeded", attempts=1)["threadId"]
        assert urlsplit(it.sandboxes("task")[0].env["DATABASE_URL"]).username == role + supabase.PROJECT
        eventually(lambda: not it.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", role))
        assert supabase.crashes == 0


def test_neons_refusal_names_the_setting_that_mends_it(install, postgres, tmp_path):
    with StandInNeon(postgres, tmp_path) as neon:
        it = install(neon.url(postgres.create_database()) + "?sslmode=require", runtime=StandInRunners())
        message = it.wait(it.create("task"), "Pending", reason="RoleRefused")["message"]
        assert "plaintext passwords" in message
        assert "database.rolePassword: plain" in message
        eventually(lambda: it.health().get("roleRefusal"))
        checks = Plugin(it.plane.kubeconfig, it.namespace).json("doctor", status=1)
        [refusal] = [check for check in checks if check["result"] == "failed"]
        assert (refusal["name"], "database.rolePassword: plain" in refusal["remedy"]) == ("roles", True)

        it.configure({"rolePassword": "plain"})
        it.restart_operator()
        it.wait("task", "Succeeded", attempts=1)
        assert urlsplit(it.sandboxes("task")[0].env["DATABASE_URL"]).password not in it.operator.output()


async def test_a_plain_password_is_never_sent_without_tls(database_url):
    async with Database(database_url) as database:
        with pytest.raises(roles.CannotIsolate, match="sslmode"):
            await database.run(lambda conn: roles.create(conn, "thread", "password", plain=True))


async def test_a_refusal_never_quotes_the_password(database_url):
    refuse = "DO $$ BEGIN RAISE 'the password 0123abcd, or SCRAM-SHA-256$4096:salt$key, is weak'; END $$"
    async with Database(database_url) as database:
        with pytest.raises(roles.CannotIsolate) as refusal, roles.explaining_refusals("0123abcd"):
            await database.query(refuse)
    assert refusal.value.problem.endswith("the password ***, or *** is weak")
