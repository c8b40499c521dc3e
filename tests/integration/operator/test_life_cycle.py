"""A task from creation to deletion."""

import hashlib

from research_core.kube.client import CONFIG_MAPS, PODS, SECRETS
from tests.support.processes import eventually
from tests.support.stand_in_runner import REPORT, Gate


def conditions(status):
    return {condition["type"]: condition["status"] for condition in status["conditions"]}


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
    assert done["citations"] == {"total": 1, "supported": 0, "matched": 1, "unsupported": 0}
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
