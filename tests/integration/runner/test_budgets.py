"""No run outspends its budget, and one that is cut short says so."""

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


def test_a_budget_spent_before_any_page_is_a_failure(local):
    local.spec["budget"] = {"steps": 1}
    failed = local.run_here()
    assert (failed.code, failed.status["reason"]) == (1, "NoEvidence")
    assert "The steps budget was spent" in failed.status["message"]
    assert local.model.kinds() == ["research"]


def test_parallel_researchers_share_the_steps_and_the_unfinished_are_listed(local):
    local.spec |= {"depth": "deep", "budget": {"steps": 10}}
    done = local.run_here()
    assert_partial(done, "steps")
    assert local.model.kinds().count("research") == 10
    assert done.report.partition("## Unanswered")[2].count("- What part does") == 1
    assert "- What part does statement_timeout play?" in done.report


@pytest.mark.parametrize(("depth", "tokens"), [("quick", 4_000), ("quick", 9_000), ("deep", 15_000)])
def test_tokens_hold_and_leave_enough_to_write(local, depth, tokens):
    local.model.pages = 8
    local.spec |= {"depth": depth, "budget": {"tokens": tokens}}
    done = local.run_here()
    assert_partial(done, "tokens")
    assert "write" in local.model.kinds()
    assert done.status["usage"]["tokens"] == sum(local.model.billed) <= tokens


def test_cost_holds(local):
    local.model.pages = 8
    local.profile["model"]["price"] = PRICE
    local.spec["budget"] = {"cost": "0.03"}
    done = local.run_here()
    assert_partial(done, "cost")
    usage = done.status["usage"]
    assert Decimal(usage["cost"]) == Decimal(2 * usage["inputTokens"] + 8 * usage["outputTokens"]) / 10**6
    assert Decimal("0.01") < Decimal(usage["cost"]) <= Decimal("0.03")


def test_with_an_output_cap_a_model_that_always_fills_it_cannot_overshoot(local):
    def verbose(call):
        usage = {"prompt_tokens": len(call.text) // 4, "completion_tokens": call.body["max_tokens"]}
        return Reply(local.model.script(call).body | {"usage": usage})

    local.model.before, local.model.pages = verbose, 8
    local.profile["model"]["parameters"] = {"max_tokens": 2000}
    local.spec |= {"depth": "deep", "budget": {"tokens": 30_000}}
    done = local.run_here()
    assert_partial(done, "tokens")
    assert 25_000 < done.status["usage"]["tokens"] <= 30_000


def test_a_reply_that_takes_the_whole_budget_is_the_last_call(local):
    def runaway(call):
        if len(local.model.calls) == 2:
            return Reply(
                local.model.script(call).body | {"usage": {"prompt_tokens": 900, "completion_tokens": 30_000}}
            )
        return None

    local.model.before = runaway
    local.spec["budget"] = {"tokens": 10_000}
    done = local.run_here()
    assert_partial(done, "tokens")
    assert len(local.model.calls) == 2
    assert "No budget was left to write with" in done.report
    assert done.status["citations"]["unsupported"] == 0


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


@pytest.mark.parametrize(
    ("depth", "budget"),
    [
        ("deep", {"steps": 2}),
        ("deep", {"steps": 3}),
        ("deep", {"tokens": 3_000}),
        ("quick", {"tokens": 2_000}),
    ],
    ids=str,
)
def test_a_budget_that_can_reach_one_page_gives_a_report(local, depth, budget):
    local.spec |= {"depth": depth, "budget": budget}
    assert_partial(local.run_here(), *budget)
    assert sum(local.model.billed) <= budget.get("tokens", 400_000)
