"""Suspend, approval and budgets, with the real runner where its part matters."""

import threading

import pytest

from tests.support.installation import conditions
from tests.support.processes import eventually
from tests.support.stand_in_runner import Gate


def budget_in_postgres(installation, name):
    return installation.sql("SELECT budget FROM research.runs WHERE thread_id = %s", installation.uid(name))[
        0
    ][0]


def test_suspending_frees_the_pod_and_resuming_repeats_no_call(installation):
    reached, release = threading.Event(), threading.Event()
    installation.model.before = lambda call: call.made("fetch_url") and (reached.set(), release.wait(120))
    name = installation.create()
    assert reached.wait(120)
    installation.edit(name, suspend=True)
    installation.wait(name, reason="Stopping")
    eventually(lambda: installation.sandboxes(name)[0].deleted.is_set())
    release.set()
    status = installation.wait(name, "Suspended")
    assert not installation.pods(name)
    assert "podName" not in status
    assert installation.history(name)[-1]["checkpointId"] == status["progress"]["checkpointId"]

    installation.edit(name, suspend=False)
    assert "crashes" not in installation.wait(name, "Succeeded", attempts=2)
    requests = [str(call.body) for call in installation.model.calls]
    assert len(set(requests)) == len(requests)


def test_a_task_created_suspended_starts_nothing(installation, runners):
    name = installation.create(suspend=True)
    assert conditions(installation.wait(name, "Suspended", attempts=0))["Reconciling"] == "False"
    installation.edit(name, suspend=False)
    installation.wait(name, "Succeeded", attempts=1)


def test_approval_shows_the_plan_holds_no_pod_and_then_goes_on(installation):
    name = installation.create(approval="Required")
    status = installation.wait(name, "AwaitingApproval")
    assert status["plan"][0] == "What part does idle_session_timeout play?"
    assert not installation.pods(name)
    assert installation.model.kinds() == ["plan"]

    installation.edit(name, approval="Approved")
    assert "crashes" not in installation.wait(name, "Succeeded", attempts=2)
    assert installation.model.kinds().count("plan") == 1


@pytest.mark.parametrize(
    ("profile", "budget", "complaint"),
    [("capped", {"steps": 51}, "limit of 50"), ("unpriced", {"cost": "0.50"}, "needs a price")],
)
def test_a_budget_that_the_profile_refuses_fails_before_any_pod(installation, profile, budget, complaint):
    name = installation.create(profile=profile, budget=budget)
    assert complaint in installation.wait(name, "Failed", reason="BudgetRefused", attempts=0)["message"]


def test_a_raised_budget_applies_and_an_edit_past_the_limit_is_ignored(installation, runners):
    runners.default = gate = Gate()
    name = installation.create(profile="capped", budget={"steps": 5})
    installation.wait(name, "Running", budget={"steps": 5, "tokens": 400_000, "time": "30m"})
    installation.edit(name, budget={"steps": 20})
    installation.wait(name, budget={"steps": 20})
    assert budget_in_postgres(installation, name)["steps"] == 20

    installation.edit(name, budget={"steps": 500})
    status = installation.wait(name, "Running", observedGeneration=3, budget={"steps": 20})
    assert conditions(status)["BudgetAccepted"] == "False"
    assert budget_in_postgres(installation, name)["steps"] == 20

    installation.edit(name, budget={"steps": 50})
    assert "BudgetAccepted" not in conditions(installation.wait(name, budget={"steps": 50}))
    gate.set()
    installation.wait(name, "Succeeded", attempts=1)


def test_no_edit_changes_a_finished_phase(installation, runners):
    name = installation.create(profile="capped")
    before = installation.wait(name, "Succeeded")
    installation.edit(name, suspend=True, budget={"steps": 500})
    after = eventually(lambda: (status := installation.status(name))["observedGeneration"] == 2 and status)
    assert (after["phase"], after["completionTime"]) == ("Succeeded", before["completionTime"])
