"""The ledger in Postgres holds a run to its budget over all its attempts."""

import json
from decimal import Decimal

import pytest

from tests.support.gate import Gate
from tests.support.model import Reply

PRICE = {"input": "2.00", "output": "8.00"}


def assert_partial(done, resource):
    assert (done.status["phase"], done.status["reason"]) == ("Partial", "BudgetExhausted"), done.log
    assert [condition["type"] for condition in done.status["conditions"]] == ["Complete"]
    assert f"## Unanswered\n\nThe {resource} budget ran out" in done.report
    assert done.status["citations"]["total"] > 0


def test_spent_steps_end_in_a_partial_report_that_a_larger_budget_completes(local):
    local.spec["budget"] = {"steps": 2}
    assert_partial(local.run_here(), "steps")
    assert local.model.kinds() == ["research", "research", "write", "judge"]

    local.forget_calls()
    assert_partial(local.run_here(), "steps")
    assert local.calls() == []

    local.spec["budget"] = {"steps": 10}
    done = local.run_here()
    assert (done.status["phase"], done.status["progress"]["steps"]) == ("Succeeded", 4)
    assert "Unanswered" not in done.report
    assert (local.web.targets("search"), local.web.targets("page")) == ([], ["/idle-in-transaction"])


@pytest.mark.parametrize("budget", [{"steps": 4}, {"tokens": 8_000}, {"cost": "0.02"}], ids=str)
def test_killed_calls_count_so_that_restarts_cannot_outspend(local, budget):
    local.profile["model"]["price"] = PRICE
    local.spec["budget"] = budget
    local.model.before = Gate(nth=3)
    kills = 0
    while kills < 10:
        with local.start() as runner:
            gate = local.model.before
            while runner.running and not gate.reached(0.05):
                pass
            if not runner.running:
                break
            runner.kill()
            gate.open()
        kills += 1
        local.model.before = Gate(lambda call: call.kind == "research")
    done = local.finish(runner)
    (resource,) = budget
    assert_partial(done, resource)
    assert kills >= 2
    assert done.status["usage"]["estimated"]
    assert local.model.kinds().count("research") <= budget.get("steps", 40)
    assert sum(local.model.billed) <= done.status["usage"]["tokens"] <= budget.get("tokens", 400_000)
    assert Decimal(done.status["usage"]["cost"]) <= Decimal(budget.get("cost", 1))


def test_running_time_adds_up_over_attempts_and_cuts_a_call_short(local):
    local.spec["budget"] = {"time": "10m"}
    local.model.before = lambda call: len(local.model.calls) == 3 and Reply.error(401, "stop here")
    assert local.run_here().code == 1
    assert local.rows("seconds > 0", "holders") == [(True,)]
    # Research may take three quarters of the time, so three seconds are left.
    local.sql("UPDATE research.holders SET seconds = 447")
    local.model.before = Gate(lambda call: call.kind == "research")
    assert_partial(local.run_here(), "time")
    assert local.model.kinds()[-2:] == ["write", "judge"]


def test_a_call_that_a_proxy_cut_with_504_keeps_its_reservation(local):
    local.spec["budget"], unseen = {"tokens": 12000}, []
    local.profile["model"] |= {"parameters": {"max_tokens": 4000}, "retryFor": "40s"}

    def proxy(call):
        if call.kind == "write":
            unseen.append(len(json.dumps(call.body)) // 4 + call.body["max_tokens"])
            return Reply("<html><title>504 Gateway Time-out</title></html>", 504)
        return None

    local.model.before = proxy
    usage = local.run_here().status["usage"]
    assert unseen
    assert sum(local.model.billed) + sum(unseen) <= usage["tokens"] <= 12000
