"""A task from creation to deletion."""

import hashlib
import json

from research_core.kube.client import CONFIG_MAPS, PODS, SCHEDULES, SECRETS
from tests.support.installation import conditions
from tests.support.processes import eventually
from tests.support.stand_in_runner import REPORT, Gate


def test_a_task_runs_to_a_published_report(installation, runners):
    runners.default = gate = Gate()
    name = installation.create()

    running = installation.wait(name, "Running", progress={"stage": "research", "steps": 1})
    assert running["usage"] == {
        "inputTokens": 100,
        "outputTokens": 10,
        "tokens": 110,
        "cost": "0.01",
        "estimated": False,
    }
    assert running["threadId"] == installation.uid(name)
    assert running["podName"] == installation.pods(name)[0]["metadata"]["name"]
    assert conditions(running) == {"Ready": "False", "Reconciling": "True", "Stalled": "False"}
    assert [step["actions"] for step in installation.history(name)] == [["Step 0"]]

    gate.set()
    done = installation.wait(name, "Succeeded")
    assert installation.report(name) == REPORT
    digest = hashlib.sha256(REPORT.encode()).hexdigest()
    assert done["report"] == {"configMap": f"{name}-report", "bytes": len(REPORT), "sha256": digest}
    verdicts = {"supported": 0, "matched": 1, "unsupported": 0}
    assert done["citations"] == {"total": 1, **verdicts, "inferred": 0, "uncited": 0}
    assert conditions(done) == {
        "Ready": "True",
        "Reconciling": "False",
        "Stalled": "False",
        "Complete": "True",
    }
    assert [step["stage"] for step in installation.history(name)] == ["research", "done"]
    story = ["Starting", "Running", "ReportReady"]
    eventually(lambda: [event["reason"] for event in installation.events(name)] == story)


def test_the_login_goes_when_the_task_ends_and_the_pod_stays_for_its_log(installation, runners):
    name = installation.create()
    installation.wait(name, "Succeeded")
    role = f"research_{installation.uid(name)}"
    eventually(lambda: not installation.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", role))
    assert installation.all(SECRETS) == []
    assert len(installation.pods(name)) == 1


def test_deleting_a_running_task_removes_its_pod_thread_and_role(installation, runners):
    runners.default = Gate()
    name = installation.create()
    uid = installation.wait(name, "Running", progress={"steps": 1})["threadId"]
    assert "finalizers" not in installation.get(name)["metadata"]
    installation.delete(name)
    eventually(lambda: not installation.sql("SELECT 1 FROM research.runs WHERE thread_id = %s", uid))
    eventually(lambda: not installation.all(PODS))
    assert not installation.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", f"research_{uid}")
    assert not installation.get(f"{name}-report", CONFIG_MAPS)


def test_retain_keeps_the_thread_and_drops_the_role(installation, runners):
    runners.default = Gate()
    name = installation.create(deletionPolicy="Retain")
    uid = installation.wait(name, "Running", progress={"steps": 1})["threadId"]
    installation.delete(name)
    eventually(lambda: not installation.all(PODS))
    eventually(lambda: not installation.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", f"research_{uid}"))
    assert installation.sql("SELECT count(*) FROM research.checkpoints WHERE thread_id = %s", uid) == [(1,)]


def test_the_real_runner_writes_a_cited_report_in_a_restricted_namespace(installation):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    installation.plane.create_namespace(installation.namespace, labels=labels)
    name = installation.create()
    status = installation.wait(name, "Succeeded")
    assert f"{installation.web.url}/idle-session-timeout" in installation.report(name)
    assert status["citations"]["total"] == len(
        json.loads(installation.report(name, "evidence.json"))["claims"]
    )
    assert status["usage"]["tokens"] == sum(installation.model.billed[-len(installation.model.calls) :])
    assert (status["attempts"], status["progress"]["searches"], status["progress"]["pages"]) == (1, 1, 2)
    assert sum(step["tokens"] for step in installation.history(name)) == status["usage"]["tokens"]
    eventually(lambda: installation.pods(name)[0]["status"]["phase"] == "Succeeded")


def test_success_does_not_wait_for_the_pod_to_end(installation, runners):
    def linger(runner):
        runner.finish()
        runner.wait_for(Gate())

    runners.default = linger
    name = installation.create()
    installation.wait(name, "Succeeded")
    assert installation.sandboxes(name)[0].running


def test_a_name_of_253_characters_works(installation, runners):
    name = installation.create(".".join(["a" * 62] * 4) + ".b")
    assert len(name) == 253
    installation.wait(name, "Succeeded")
    assert installation.report(name) == REPORT
    eventually(lambda: installation.events(name))


def test_a_task_made_again_under_its_name_is_a_new_run(installation, runners):
    name = installation.create()
    first = installation.wait(name, "Succeeded")
    installation.delete(name)
    runners.default = lambda runner: runner.finish("Another report.")
    installation.create(name)
    second = installation.wait(name, "Succeeded")
    assert second["threadId"] != first["threadId"]
    assert (second["report"]["configMap"], installation.report(name)) == (f"{name}-report", "Another report.")


def test_a_strangers_config_map_is_left_alone(installation, runners):
    theirs = {"metadata": {"name": "mine-report"}, "data": {"keep": "this"}}
    installation.request("POST", CONFIG_MAPS.path(installation.namespace), theirs)
    installation.wait(installation.create("mine"), "Succeeded")
    assert installation.report("mine") == REPORT
    assert installation.get("mine-report", CONFIG_MAPS)["data"] == {"keep": "this"}


def test_a_history_that_is_replaced_during_the_run_is_published_beside_the_strangers(installation, runners):
    runners.default = gate = Gate()
    installation.wait(installation.create("mine"), "Running", history={"configMap": "mine-history"})
    installation.delete("mine-history", CONFIG_MAPS)
    installation.document("mine-history", {"keep": "this"}, label=None)
    gate.set()
    installation.wait("mine", "Succeeded")
    assert [step["stage"] for step in installation.history("mine")] == ["research", "done"]
    assert installation.get("mine-history", CONFIG_MAPS)["data"] == {"keep": "this"}


def test_a_report_that_a_budget_cut_short_is_partial_and_complete(installation, runners):
    runners.default = lambda runner: runner.finish(reason="BudgetExhausted")
    status = installation.wait(installation.create(), "Partial", reason="BudgetExhausted")
    assert conditions(status)["Complete"] == "True"


def test_a_report_above_a_mebibyte_is_compressed_and_stays_whole(installation, runners):
    markdown = "Сеанс простаивает [1].\n" * 60_000
    runners.default = lambda runner: runner.finish(markdown)
    name = installation.create()
    installation.wait(name, "Succeeded", report={"bytes": len(markdown.encode())})
    assert installation.report(name) == markdown
    note = installation.get(f"{name}-report", CONFIG_MAPS)["metadata"]["annotations"]
    assert "report.md.gz is gzipped" in note["research-operator.dev/note"]


def test_a_ttl_deletes_a_finished_task_and_can_be_set_afterwards(installation, runners):
    kept, expiring = installation.create(), installation.create(ttlSecondsAfterFinished=0)
    uid = installation.wait(kept, "Succeeded")["threadId"]
    eventually(lambda: not installation.get(expiring))
    installation.edit(kept, ttlSecondsAfterFinished=3600)
    installation.wait(kept, "Succeeded", observedGeneration=2)
    installation.edit(kept, ttlSecondsAfterFinished=2)
    eventually(lambda: not installation.get(kept))
    eventually(lambda: not installation.sql("SELECT 1 FROM research.runs WHERE thread_id = %s", uid))


def test_a_schedule_hears_of_its_tasks(installation, runners):
    schedule = {
        "apiVersion": "research-operator.dev/v1alpha1",
        "kind": "ResearchSchedule",
        "metadata": {"name": "yearly"},
        "spec": {"schedule": "@yearly", "taskTemplate": {"spec": {"prompt": "Why?"}}},
    }
    installation.request("POST", SCHEDULES.path(installation.namespace), schedule)
    eventually(lambda: installation.get("yearly", SCHEDULES).get("status", {}).get("nextScheduleTime"))
    missed = {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}}
    installation.request("PATCH", SCHEDULES.path(installation.namespace, "yearly", "status"), missed)
    eventually(lambda: installation.get("yearly", SCHEDULES)["status"].get("lastSuccessfulTime"), 60)
    assert [task["status"]["phase"] for task in installation.all()] == ["Succeeded"]
