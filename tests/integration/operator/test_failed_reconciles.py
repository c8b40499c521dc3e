"""Whatever goes wrong in a reconcile shows on its object, and holds up no other namespace."""

import socket
import time

import pytest

from research_core.api.base import API_VERSION
from research_core.kube.client import SCHEDULES, SECRETS
from tests.support.installation import Installation, conditions
from tests.support.outages import admission_webhook_down
from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate, StandInRunners


@pytest.fixture(scope="module")
def it(plane, postgres):
    namespaces = [plane.create_namespace() for _ in range(2)]
    settings = {"maxConcurrentTasks": 20, "timing": {"sweep": "1s"}}
    url = postgres.create_database()
    with Installation(
        plane, url, namespaces=namespaces, settings=settings, runtime=StandInRunners(), forked=True
    ) as it:
        yield it


def warnings(it, name):
    return eventually(lambda: [event["reason"] for event in it.events(name) if event["type"] == "Warning"])


def run_elsewhere(it, **options):
    other = it.namespaces[1]
    it.wait(it.create(namespace=other), "Succeeded", namespace=other, **options)


def delete(it, names):
    for name in names:
        it.delete(name)


def test_tasks_behind_a_webhook_that_is_down_say_so_and_hold_no_slot(it):
    with admission_webhook_down(it.plane, it.namespace):
        names = [it.create() for _ in range(20)]
        for name in names:
            status = it.wait(name, "Pending", reason="AdmissionUnavailable")
            assert "policy.example.com" in status["message"]
        assert warnings(it, names[0]) == ["AdmissionUnavailable"]
        assert it.operator.metric("research_tasks_stalled", reason="AdmissionUnavailable") == 20
        run_elsewhere(it)
        delete(it, names[1:])
    it.wait(names[0], "Succeeded", attempts=1)


def test_a_webhook_that_hangs_takes_only_its_namespaces_workers(it):
    silent = socket.create_server(("127.0.0.1", 0))
    rule = {"resource": "researchtasks/status", "operation": "UPDATE", "port": silent.getsockname()[1]}
    with silent, admission_webhook_down(it.plane, it.namespace, **rule):
        names = [it.create(suspend=True) for _ in range(20)]
        run_elsewhere(it)
        assert not any("phase" in it.status(name) for name in names)  # their first writes still hang
    delete(it, names)


def test_starts_that_hang_do_not_hold_up_a_running_task_of_their_namespace(it):
    it.kubelet.runtime.scripts["earlier"] = gate = Gate()
    it.wait(it.create("earlier"), "Running")
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, admission_webhook_down(it.plane, it.namespace, port=silent.getsockname()[1]):
        names = [it.create(f"hanging-{number}") for number in range(16)]
        eventually(lambda: sum(s["metadata"]["name"].startswith("hanging") for s in it.all(SECRETS)) == 16)
        gate.set()
        it.wait("earlier", "Succeeded")
        assert not any("phase" in it.status(name) for name in names)  # their pods' creation still hangs
        delete(it, names)


def test_an_event_tells_of_a_status_that_cannot_be_written(it):
    with admission_webhook_down(it.plane, it.namespace, resource="researchtasks/status", operation="UPDATE"):
        assert warnings(it, it.create("mute", suspend=True)) == ["AdmissionUnavailable"]
    it.wait("mute", "Suspended")


@pytest.mark.parametrize(
    ("code", "reason", "stalled"),
    [
        ("53100", "DatabaseUnavailable", "False"),
        ("XX000", "ReconcileError", "False"),
        ("22000", "CannotReconcile", "True"),
    ],
    ids=["wait", "retry", "terminal"],
)
def test_an_error_that_nobody_foresaw_shows_once_and_frees_the_slot(it, code, reason, stalled):
    it.sql(f"""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN RAISE 'odd, at %', clock_timestamp() USING ERRCODE = '{code}'; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON research.runs FOR EACH ROW
            WHEN (new.namespace = '{it.namespace}') EXECUTE FUNCTION fail()
    """)
    try:
        names = [it.create() for _ in range(2 if reason == "DatabaseUnavailable" else 20)]
        statuses = [it.wait(name, "Pending", reason=reason) for name in names]
        assert conditions(statuses[0])["Stalled"] == stalled
        run_elsewhere(it)
        time.sleep(1)
        assert it.status(names[0]) == statuses[0]
        assert warnings(it, names[0]) == [reason]
        delete(it, names[1:])
    finally:
        it.sql("DROP FUNCTION fail CASCADE")
    it.wait(names[0], "Succeeded", attempts=1)


def test_a_finished_task_keeps_its_reason_and_gains_a_condition(it):
    it.wait(it.create("expired"), "Succeeded")
    with admission_webhook_down(it.plane, it.namespace, resource="researchtasks", operation="DELETE"):
        it.edit("expired", ttlSecondsAfterFinished=0)
        eventually(lambda: conditions(it.status("expired")).get("Reconciled") == "False")
        assert it.status("expired")["reason"] == "ReportReady"
        assert warnings(it, "expired") == ["AdmissionUnavailable"]
        it.edit("expired", ttlSecondsAfterFinished=None)
        eventually(lambda: "Reconciled" not in conditions(it.status("expired")))


def test_a_schedule_whose_pass_fails_says_so_and_makes_its_run_later(it):
    def ready():
        return it.get("yearly", SCHEDULES)["status"]["conditions"][0]

    spec = {"schedule": "0 0 1 1 *", "taskTemplate": {"spec": {"prompt": "News?"}}}
    body = {
        "apiVersion": API_VERSION,
        "kind": "ResearchSchedule",
        "metadata": {"name": "yearly"},
        "spec": spec,
    }
    it.request("POST", SCHEDULES.path(it.namespace), body)
    eventually(lambda: "status" in it.get("yearly", SCHEDULES))
    with admission_webhook_down(it.plane, it.namespace, resource="researchtasks"):
        due = {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}}
        it.request("PATCH", SCHEDULES.path(it.namespace, "yearly", "status"), due)
        eventually(lambda: ready()["reason"] == "ReconcileFailed")
        assert "policy.example.com" in ready()["message"]
        assert warnings(it, "yearly") == ["ReconcileFailed"]
    eventually(lambda: ready()["reason"] == "Scheduled")
    eventually(lambda: it.get("yearly", SCHEDULES)["status"].get("lastSuccessfulTime"))
