"""A long report's claims go to the judge in several requests at once."""

import asyncio
import json
import time

import pytest

from research_runner.errors import Draining
from tests.support.model import Reply
from tests.support.recording import claims_in
from tests.support.scripts import writes

SECONDS = 10


def slow_judge(agent, claims, *, answer=lambda number: None, usage=None):
    """Returns when each request came. `answer` may replace the reply to the request with that number."""
    words = (f"{'very ' * (n % 20)}idle sessions{', idle' * (n // 20)}" for n in range(claims))
    writes(agent, "\n\n".join(f"The timeout is a setting for {it} [1]." for it in words))
    usual, began = agent.model.before, []

    def before(call):
        if call.kind != "judge":
            return usual(call)
        began.append(time.monotonic())
        verdicts = [{"claim": n, "supported": True} for n in claims_in(call)]

        async def slowly():
            await asyncio.sleep(SECONDS)
            body = Reply.message(json.dumps({"verdicts": verdicts})).body
            yield json.dumps(body | {"usage": usage}).encode()

        return answer(len(began)) or Reply(slowly)

    agent.model.before = before
    return began


def waves(began):
    return [began.count(moment) for moment in dict.fromkeys(began)]


def judged(agent):
    return [claim for call in agent.model.calls if call.kind == "judge" for claim in claims_in(call).values()]


@pytest.mark.parametrize("parameters", [{}, {"max_tokens": 16_000}])
def test_five_requests_are_in_flight_at_once(agent, parameters):
    agent.profile["model"]["parameters"] = parameters
    began = slow_judge(agent, 140)
    assert agent.succeeds().verdicts == ["supported"] * 140
    assert waves(began) == [5, 2]
    assert len(judged(agent)) == 140


def test_fewer_go_at_once_where_their_output_caps_would_reserve_the_whole_budget(agent):
    agent.profile["model"]["parameters"] = {"max_tokens": 16_000}
    agent.spec["budget"] = {"tokens": 65_000}
    began = slow_judge(agent, 80)
    assert agent.succeeds().verdicts == ["supported"] * 80
    assert waves(began) == [2, 2]


def test_a_budget_that_cannot_pay_for_them_all_goes_on_the_first_and_is_kept(agent):
    agent.spec["budget"] = {"tokens": 16_000}
    began = slow_judge(agent, 140)
    done = agent.succeeds()
    assert set(waves(began)) == {1}
    assert done.verdicts[0] == "supported"
    assert done.verdicts[-1] == "matched"
    assert done.spent.tokens <= 16_000


def test_one_refused_request_costs_the_others_nothing(agent):
    slow_judge(agent, 60, answer=lambda number: number == 1 and Reply.error(401, "no"))
    assert agent.succeeds().verdicts == ["matched"] * 20 + ["supported"] * 40


def test_a_restart_asks_only_about_the_claims_that_had_no_verdict(agent):
    began = slow_judge(agent, 120)
    agent.run_until(lambda call: len(began) == 5)
    saved = sum(len(entry["claims"]) for entry in agent.entries("verdicts"))
    agent.forget_calls()
    assert agent.succeeds().verdicts == ["supported"] * 120
    assert len(judged(agent)) == 120 - saved <= 100


def test_an_eviction_that_ends_one_requests_wait_lets_the_others_finish(agent):
    def evicted(number):
        if number == 3:
            agent.stopping.set()
            return Reply.error(429, "Slow down", headers={"Retry-After": "60"})
        return None

    slow_judge(agent, 60, answer=evicted)
    with pytest.raises(Draining):
        agent.run()
    agent.forget_calls()
    assert agent.succeeds().verdicts == ["supported"] * 60
    assert len(judged(agent)) == 20


def test_an_eviction_is_not_lost_behind_another_requests_refusal(agent):
    def answer(number):
        if number == 2:
            agent.stopping.set()
            return Reply.error(429, "Slow down", headers={"Retry-After": "60"})
        return number == 1 and Reply.error(401, "no")

    slow_judge(agent, 40, answer=answer)
    with pytest.raises(Draining):
        agent.run()
    assert agent.succeeds().verdicts == ["supported"] * 40


def test_long_replies_with_no_output_cap_pass_the_budget_by_at_most_one(agent):
    agent.spec["budget"] = {"tokens": 30_000}
    slow_judge(agent, 100, usage={"prompt_tokens": 2000, "completion_tokens": 8000})
    assert agent.succeeds().spent.tokens <= 30_000 + 8000
