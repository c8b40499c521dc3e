"""Chat completions and the Responses API, whole and streamed."""

from decimal import Decimal

import pytest

from tests.support.model import Reply
from tests.support.services import (
    StandInBehindAProxy,
    StandInOpenAI,
)
from tests.unit.agent.apis import BOTH_APIS, STREAMED_OR_NOT


@pytest.mark.parametrize(
    "parameters", [{}, {"reasoning_effort": "low"}, {"reasoning_effort": "none"}], ids=str
)
def test_a_model_that_refuses_tools_in_chat_completions_names_the_api_setting(agent_on, parameters):
    agent = agent_on(StandInOpenAI(can_skip_reasoning=False))
    agent.profile["model"]["parameters"] = parameters
    failed = agent.run()
    assert failed.reason == "ModelRefused"
    assert "model.api" in failed.message


def test_a_server_without_the_responses_api_names_the_api_setting(agent):
    agent.profile["model"]["api"] = "responses"
    assert "set model.api to chat" in agent.run().message


@STREAMED_OR_NOT
def test_the_responses_api_stores_nothing_and_gets_its_reasoning_back_after_a_restart(speaking, stream):
    agent = speaking("responses", stream=stream, parameters={"max_tokens": 900, "reasoning_effort": "low"})
    agent.run_until(lambda call: len(agent.model.calls) == 3)
    agent.succeeds()
    last_turn = [request for request in agent.model.requests if request.get("tools")][-1]
    assert [item["id"] for item in last_turn["input"] if item["type"] == "reasoning"] == [
        "rs_0",
        "rs_1",
        "rs_2",
    ]
    assert (last_turn["store"], last_turn["max_output_tokens"]) == (False, 900)
    assert last_turn["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize("limit", ["0.02", "0.03", "0.05"])
def test_a_cost_budget_holds_when_writing_the_cache_costs_more_than_input(speaking, limit):
    price = {"input": "1", "output": "1", "cacheWrite": "10"}
    agent = speaking("responses", price=price, parameters={"max_output_tokens": 1000})
    agent.model.pages = 8
    agent.spec["budget"] = {"cost": limit}
    assert Decimal(limit) / 3 < agent.run().spent.cost <= Decimal(limit)


def test_a_streamed_report_passes_a_proxy_that_cuts_silent_requests(agent_on):
    agent = agent_on(StandInBehindAProxy())
    agent.profile["model"]["stream"] = True
    assert agent.succeeds().spent.tokens == sum(agent.model.billed)
    assert agent.model.kinds().count("write") == 1


def test_a_proxy_variable_of_langchains_does_not_stop_the_run(agent):
    agent.env["OPENAI_PROXY"] = "http://127.0.0.1:9"
    assert set(agent.succeeds().verdicts) == {"supported"}


def test_a_server_that_refuses_to_count_a_stream_is_asked_without(speaking):
    agent = speaking("chat", stream=True)
    refusal = Reply.error(400, "Unrecognized request argument supplied: stream_options")
    agent.model.before = lambda call: "stream_options" in call.body and refusal
    assert agent.succeeds().spent.estimated
    assert ["stream_options" in call.body for call in agent.model.calls].count(True) == 1


@BOTH_APIS
def test_a_query_in_the_base_url_is_sent_with_each_request(speaking, api):
    agent = speaking(api)
    agent.profile["model"]["baseURL"] += "/?api-version=preview&tag=a%26b"
    agent.succeeds()
    assert {call.query for call in agent.model.calls} == {"api-version=preview&tag=a%26b"}
