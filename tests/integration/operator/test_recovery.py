"""What Kubernetes loses comes back from Postgres: ConfigMaps, and the threads of restored tasks."""

import time

import pytest

from research_core.kube.client import CONFIG_MAPS
from tests.support.installation import Installation, conditions
from tests.support.outages import admission_webhook_down
from tests.support.processes import eventually
from tests.support.stand_in_runner import REPORT, Gate, StandInRunners


@pytest.fixture(scope="module")
def it(plane, postgres):
    namespaces = [plane.create_namespace() for _ in range(2)]
    settings = {"timing": {"sweep": "200ms", "orphanGrace": "2s"}}
    url = postgres.create_database()
    with Installation(
        plane, url, namespaces=namespaces, settings=settings, runtime=StandInRunners(), forked=True
    ) as it:
        yield it


@pytest.fixture(scope="module")
def restored(it):
    """The statuses that the tasks had when the cluster was backed up."""
    it.kubelet.runtime.scripts["unfinished"] = gate = Gate()
    foreign = it.wait(it.create(namespace=it.namespaces[1]), "Succeeded", namespace=it.namespaces[1])
    before = {name: it.wait(it.create(name), "Succeeded") for name in ("finished", "forged", "threadless")}
    before["unfinished"] = it.wait(it.create("unfinished"), "Running", progress={"steps": 1})
    it.operator.stop()
    for name in before:
        it.restore(name, **({"threadId": foreign["threadId"]} if name == "forged" else {}))
    it.sql("DELETE FROM research.runs WHERE name = 'threadless'")
    for name in ("finished", "forged"):
        it.delete(f"{name}-report", CONFIG_MAPS)
    gate.set()
    it.restart_operator()
    return before | {"foreign": foreign}


def threads(it):
    return {thread for (thread,) in it.sql("SELECT thread_id FROM research.runs")}


def test_deleted_configmaps_are_published_again(it):
    status, history = it.wait(it.create("done"), "Succeeded"), it.history("done")
    for part in ("report", "history"):
        it.delete(f"done-{part}", CONFIG_MAPS)
        eventually(lambda part=part: it.get(f"done-{part}", CONFIG_MAPS))
    assert (it.report("done"), it.history("done"), it.status("done")) == (REPORT, history, status)
    eventually(lambda: "Republished" in [event["reason"] for event in it.events("done")])


def test_a_task_whose_report_is_nowhere_is_not_ready_until_it_is_back(it):
    thread = it.wait(it.create("bare"), "Succeeded")["threadId"]
    it.sql("CREATE TABLE backup AS SELECT * FROM research.reports WHERE thread_id = %s", thread)
    it.sql("DELETE FROM research.reports WHERE thread_id = %s", thread)
    it.delete("bare-report", CONFIG_MAPS)
    eventually(lambda: conditions(it.status("bare"))["Ready"] == "False")
    it.sql("INSERT INTO research.reports SELECT * FROM backup")
    eventually(lambda: conditions(it.status("bare"))["Ready"] == "True")
    assert it.report("bare") == REPORT


def test_a_report_that_cannot_be_published_again_is_not_ready_and_its_ttl_still_holds(it):
    it.wait(it.create("refused"), "Succeeded")
    with admission_webhook_down(it.plane, it.namespace, resource="configmaps"):
        it.delete("refused-report", CONFIG_MAPS)
        eventually(lambda: it.status("refused")["conditions"][0]["reason"] == "AdmissionUnavailable")
        assert conditions(it.status("refused"))["Ready"] == "False"
        it.edit("refused", ttlSecondsAfterFinished=0)
        eventually(lambda: not it.get("refused"))


def test_a_restored_task_keeps_its_thread_for_reports_and_follow_ups_until_it_is_deleted(it, restored):
    thread = restored["finished"]["threadId"]
    eventually(lambda: it.get("finished-report", CONFIG_MAPS))
    time.sleep(3)  # past timing.orphanGrace
    follow_up = it.wait(it.create(from_={"task": "finished"}, prompt="And then?"), "Succeeded")["threadId"]
    assert it.sql("SELECT forked_from FROM research.runs WHERE thread_id = %s", follow_up) == [(thread,)]
    it.delete("finished")
    eventually(lambda: thread not in threads(it))


def test_a_restored_task_that_was_running_goes_on_with_its_work_and_its_spending(it, restored):
    status = it.wait("unfinished", "Succeeded", threadId=it.uid("unfinished"))
    copied = "SELECT forked_from FROM research.runs WHERE thread_id = %s"
    assert it.sql(copied, status["threadId"]) == [(restored["unfinished"]["threadId"],)]
    assert status["usage"]["tokens"] == 3 * 110  # one step before the restore, and two after it
    assert "Restored" in [event["reason"] for event in it.events("unfinished")]


@pytest.mark.parametrize("source", ["threadless", "forged"])
def test_a_follow_up_with_no_thread_in_its_namespace_says_why(it, restored, source):
    status = it.wait(it.create(from_={"task": source}, prompt="And then?"), "Failed", reason="SourceNotFound")
    assert "database has none of it" in status["message"]


def test_a_forged_status_neither_publishes_nor_deletes_another_namespaces_thread(it, restored):
    eventually(lambda: conditions(it.status("forged"))["Ready"] == "False")
    assert not it.get("forged-report", CONFIG_MAPS)
    it.delete("forged")
    eventually(lambda: "/forged] Deleted" in it.operator.output())
    assert restored["foreign"]["threadId"] in threads(it)


def test_no_runner_starts_while_a_cost_budget_has_no_price(it):
    it.wait(it.create("priced", budget={"cost": "0.50"}, suspend=True), "Suspended")
    it.configure(profiles={"default": {"model": {"price": None}}})
    it.restart_operator()
    it.edit("priced", suspend=False)
    status = it.wait("priced", "Pending", reason="PriceMissing", attempts=0)
    assert "model.price" in status["message"]
    assert "BudgetAccepted" not in conditions(status)
    it.edit("priced", budget=None)
    it.wait("priced", "Succeeded")


def test_a_runner_that_started_with_no_price_is_replaced_when_its_task_gains_a_cost_budget(it):
    it.configure(profiles={"default": {"model": {"price": None}}})
    it.restart_operator()
    it.kubelet.runtime.scripts["unpriced"] = Gate()
    it.wait(it.create("unpriced"), "Running", attempts=1)
    it.configure(profiles={"default": {}})
    it.restart_operator()
    it.edit("unpriced", budget={"cost": "0.50"})
    assert "crashes" not in it.wait("unpriced", "Running", attempts=2, reason="Running")
    assert it.sandboxes("unpriced")[-1].container.launch.profile.model.price
