"""The sweeper, and the runbook's steps for a restore and a new password."""

from urllib.parse import urlsplit

from research_core.kube.client import PODS
from tests.support.processes import eventually, run
from tests.support.stand_in_runner import Gate, StandInRunners
from tests.support.tools import postgres_program

INSERT = """
    INSERT INTO research.runs (thread_id, installation, namespace, name, labels, profile, deletion_policy,
                               brief, budget, approval, orphaned_at)
    VALUES (%s, %s, %s, 'gone', '{}', 'default', 'Delete', '{}', '{}', 'NotRequired', '2000-01-01')
"""


def test_only_this_installations_orphans_go_and_only_after_their_grace(install):
    installation = install(runtime=StandInRunners(Gate()), settings={"timing": {"sweep": "200ms"}})
    installation.create("retained", deletionPolicy="Retain")
    installation.create("orphan")
    installation.create("alive")
    uids = {name: installation.wait(name, "Running")["threadId"] for name in ("retained", "orphan", "alive")}

    def threads(condition="true"):
        return {name for (name,) in installation.sql(f"SELECT name FROM research.runs WHERE {condition}")}

    def roles():
        exists = "SELECT 1 FROM pg_roles WHERE rolname = %s"
        return {name for name, uid in uids.items() if installation.sql(exists, f"research_{uid}")}

    installation.operator.kill()
    installation.delete("retained")
    installation.delete("orphan")
    installation.create("orphan", suspend=True)  # a namesake is not the same task
    installation.sql("UPDATE research.runs SET orphaned_at = now() - interval '9 days' WHERE name = 'alive'")
    installation.restart_operator()
    eventually(lambda: threads("orphaned_at IS NOT NULL") == {"retained", "orphan"}, 60)
    assert threads() == roles() == set(uids)

    installation.sql(INSERT, "local", None, installation.namespace)
    installation.sql(INSERT, "another installation's", "other", installation.namespace)
    installation.sql(INSERT, "unwatched", "research-operator", "default")
    installation.sql("UPDATE research.runs SET orphaned_at = orphaned_at - interval '25 hours'")
    eventually(lambda: roles() == {"alive"} and "orphan" not in threads())
    assert threads() == {"retained", "alive", "gone"}
    assert installation.sql("SELECT count(*) FROM research.runs WHERE name = 'gone'") == [(3,)]


def test_a_run_goes_on_from_a_backup_restored_elsewhere_under_a_new_password(install, postgres, tmp_path):
    gate, dump = Gate(), tmp_path / "research.dump"
    installation = install(runtime=StandInRunners(gate))
    name = installation.create()
    pod = installation.wait(name, "Running", progress={"steps": 1})["podName"]
    old = installation.database_url
    run(postgres_program("pg_dump", postgres.version), "-Fc", "--schema=research", "--file", dump, old)

    installation.operator.stop()
    owner = urlsplit(old).username
    postgres.sql(f"CREATE DATABASE {owner}_restored OWNER {owner}")
    postgres.sql(f"ALTER ROLE {owner} PASSWORD 'rotated'")
    new = installation.operator_env["DATABASE_URL"] = postgres.url(owner, "rotated", f"{owner}_restored")
    run(postgres_program("pg_restore", postgres.version), "--no-owner", "--no-privileges", "-d", new, dump)
    assert installation.migrate().returncode == 0
    installation.delete(pod, PODS)
    installation.restart_operator()

    installation.wait(name, "Running", attempts=2, progress={"steps": 2})
    gate.set()
    installation.wait(name, "Succeeded", attempts=2)
