"""No run outspends its budget, and one that is cut short says so."""

from decimal import Decimal

import pytest

from tests.support.model import Reply

PRICE = {"input": "2.00", "output": "8.00"}


def assert_partial(done, resource):
    assert (done.phase, done.reason) == ("Partial", "BudgetExhausted"), done.log
    assert f"## Unanswered\n\nThe {resource} budget ran out" in done.report
    assert done.verdicts


def test_spent_steps_end_in_a_partial_report_that_a_larger_budget_completes(agent):
    agent.spec["budget"] = {"steps": 2}
    assert_partial(agent.run(), "steps")
    assert agent.model.kinds() == ["research", "research", "write", "judge"]

    agent.forget_calls()
    assert_partial(agent.run(), "steps")
    assert agent.model.calls == agent.web.calls == []

    agent.spec["budget"] = {"steps": 10}
    done = agent.run()
    assert (done.phase, done.spent.steps) == ("Succeeded", 4)
    assert "Unanswered" not in done.report
    assert (agent.web.targets("search"), agent.web.targets("page")) == ([], ["/idle-in-transaction"])


def test_a_budget_spent_before_any_page_is_a_failure(agent):
    agent.spec["budget"] = {"steps": 1}
    failed = agent.run()
    assert failed.reason == "NoEvidence"
    assert "The steps budget was spent" in failed.message
    assert agent.model.kinds() == ["research"]


def test_parallel_researchers_share_the_steps_and_the_unfinished_are_listed(agent):
    agent.spec |= {"depth": "deep", "budget": {"steps": 10}}
    done = agent.run()
    assert_partial(done, "steps")
    assert agent.model.kinds().count("research") == 10
    assert done.report.partition("## Unanswered")[2].count("- What part does") == 1
    assert "- What part does statement_timeout play?" in done.report


@pytest.mark.parametrize(("depth", "tokens"), [("quick", 4_000), ("quick", 9_000), ("deep", 15_000)])
def test_tokens_hold_and_leave_enough_to_write(agent, depth, tokens):
    agent.model.pages = 8
    agent.spec |= {"depth": depth, "budget": {"tokens": tokens}}
    done = agent.run()
    assert_partial(done, "tokens")
    assert "write" in agent.model.kinds()
    assert done.spent.tokens == sum(agent.model.billed) <= tokens


def test_cost_holds(agent):
    agent.model.pages = 8
    agent.profile["model"]["price"] = PRICE
    agent.spec["budget"] = {"cost": "0.03"}
    done = agent.run()
    assert_partial(done, "cost")
    spent = done.spent
    assert spent.cost == Decimal(2 * spent.input_tokens + 8 * spent.output_tokens) / 10**6
    assert Decimal("0.01") < spent.cost <= Decimal("0.03")


def test_with_an_output_cap_a_model_that_always_fills_it_cannot_overshoot(agent):
    def verbose(call):
        usage = {"prompt_tokens": len(call.text) // 4, "completion_tokens": call.body["max_tokens"]}
        return Reply(agent.model.script(call).body | {"usage": usage})

    agent.model.before, agent.model.pages = verbose, 8
    agent.profile["model"]["parameters"] = {"max_tokens": 2000}
    agent.spec |= {"depth": "deep", "budget": {"tokens": 30_000}}
    done = agent.run()
    assert_partial(done, "tokens")
    assert 22_000 < done.spent.tokens <= 30_000


def test_a_reply_that_takes_the_whole_budget_is_the_last_call(agent):
    def runaway(call):
        if len(agent.model.calls) == 2:
            return Reply(
                agent.model.script(call).body | {"usage": {"prompt_tokens": 900, "completion_tokens": 30_000}}
            )
        return None

    agent.model.before = runaway
    agent.spec["budget"] = {"tokens": 10_000}
    done = agent.run()
    assert_partial(done, "tokens")
    assert len(agent.model.calls) == 2
    assert "No budget was left to write with" in done.report
    assert "unsupported" not in done.verdicts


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
def test_a_budget_that_can_reach_one_page_gives_a_report(agent, depth, budget):
    agent.spec |= {"depth": depth, "budget": budget}
    assert_partial(agent.run(), *budget)
    assert sum(agent.model.billed) <= budget.get("tokens", 400_000)
