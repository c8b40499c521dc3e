"""Today's model services, each as a stand-in that holds the runner to its contract."""

import time
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from tests.support import streams
from tests.support.model import Reply, StandInModel
from tests.support.scripts import GOOD, add_long_pages, always, first
from tests.support.services import (
    StandInAzure,
    StandInBehindAProxy,
    StandInClaude,
    StandInGemini,
    StandInOllama,
    StandInOpenAI,
)

EXAMPLES = Path(__file__).parents[3] / "examples"
SERVICES = {
    "azure": StandInAzure,
    "gemini": StandInGemini,
    "ollama": StandInOllama,
    "openai": StandInOpenAI,
    "openrouter": StandInClaude,
    "relaxai": StandInModel,
    "vllm": StandInModel,
}
BOTH_APIS = pytest.mark.parametrize("api", ["chat", "responses"])
STREAMED_OR_NOT = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def example(name):
    return yaml.safe_load((EXAMPLES / "values" / f"{name}.yaml").read_text())["profiles"]["default"]


@pytest.fixture
def from_example(agent_on):
    """An agent with a service's example values, in which only the addresses are changed."""

    def make(name, **script):
        agent, profile = agent_on(SERVICES[name](**script)), example(name)
        for model in (profile["model"], *profile.get("models", {}).values()):
            model["baseURL"] = agent.model.url
        agent.profile = profile | {"search": agent.profile["search"]}
        return agent

    return make


@pytest.fixture
def speaking(agent_on):
    def make(api, **settings):
        agent = agent_on(StandInOpenAI() if api == "responses" else StandInModel())
        agent.profile["model"] |= {"api": api, **settings}
        return agent

    return make


@pytest.mark.parametrize("depth", ["quick", "deep"])
@pytest.mark.parametrize("name", sorted(file.stem for file in (EXAMPLES / "values").iterdir()))
def test_each_services_example_gives_a_checked_report(from_example, name, depth):
    agent = from_example(name, pages=3, parallel=2)
    agent.spec["depth"] = depth
    done = agent.succeeds()
    assert set(done.verdicts) == {"supported"}
    assert len(done.evidence["sources"]) >= 3
    assert "Trying again" not in done.log
    assert not done.spent.estimated
    assert bool(done.spent.cost) == ("price" in agent.profile["model"])


def test_no_example_names_a_retired_model():
    assert [file.name for file in EXAMPLES.rglob("*.yaml") if "gpt-4" in file.read_text()] == []


def test_relaxai_gets_the_sampling_of_its_model_card_and_is_priced_by_its_list(from_example):
    agent = from_example("relaxai")
    spent = agent.succeeds().spent
    assert {(call.body["temperature"], call.body["top_p"]) for call in agent.model.calls} == {(1.0, 0.95)}
    assert spent.cost * 10**6 == spent.input_tokens * Decimal("0.22") + spent.output_tokens * Decimal("0.67")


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


def test_cache_reads_and_writes_are_billed_at_each_models_own_prices(from_example):
    agent = from_example("openai", pages=4)
    prices = {it["name"]: it["price"] for it in (agent.profile["model"], agent.profile["models"]["write"])}
    done, bill = agent.succeeds(), Decimal(0)
    for usage in agent.model.usages:
        price, cache = prices[usage["model"]], usage["input_tokens_details"]
        bill += cache["cached_tokens"] * Decimal(price["cachedInput"])
        bill += cache["cache_write_tokens"] * Decimal(price["cacheWrite"])
        bill += usage["output_tokens"] * Decimal(price["output"])
    assert done.spent.cost == bill / 10**6
    assert all(usage["input_tokens_details"]["cached_tokens"] for usage in agent.model.usages[1:6])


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


def test_without_streaming_each_cut_request_is_paid_for_and_the_failure_names_the_setting(agent_on):
    agent = agent_on(StandInBehindAProxy())
    failed = agent.run()
    assert failed.reason == "ModelUnavailable"
    assert "model.stream" in failed.message
    assert failed.spent.estimated
    assert failed.spent.tokens >= sum(agent.model.billed)


def cut_stream(api):
    if api == "responses":
        return Reply.stream([{"type": "response.output_text.delta", "delta": "Half a rep"}])
    return Reply.stream(list(streams.chat_events(Reply.message("Half a rep").body, with_usage=True))[:2])


@BOTH_APIS
@pytest.mark.parametrize("fault", [502, 504, "cut stream"])
def test_a_call_that_may_have_been_billed_keeps_its_reservation(speaking, api, fault):
    agent = speaking(api, stream=True, parameters={"max_tokens": 2000})
    first(agent.model, "write", cut_stream(api) if fault == "cut stream" else Reply("Bad gateway", fault))
    assert "Half a rep" not in agent.succeeds().report
    lost, answered = (spend for purpose, spend in agent.storage.ledger.values() if purpose == "write")
    assert (lost.output_tokens, lost.estimated, answered.estimated) == (2000, True, False)
    assert lost.input_tokens >= answered.input_tokens


@BOTH_APIS
def test_a_broken_stream_with_no_cap_costs_what_it_streamed(speaking, api):
    agent, piece = speaking(api, stream=True), "thinking. " * 10
    events = {"chat": {"choices": [{"delta": {"reasoning": piece}}]}, "responses": {"delta": piece}}
    always(agent.model, "research", Reply.stream([events[api]] * 300))
    agent.spec["budget"] = {"tokens": 20_000}
    failed = agent.run()
    assert len(agent.model.calls) * 300 * len(piece) // 4 <= failed.spent.tokens <= 20_000


def test_an_outage_behind_a_proxy_uses_up_no_steps(agent):
    agent.spec["budget"] = {"steps": 5}
    first(agent.model, "research", *[Reply("Bad gateway", 502)] * 6)
    assert agent.succeeds().spent.steps == 4


def test_a_deep_task_with_a_large_cap_outlasts_90_seconds_of_502s_on_the_default_budget(agent):
    def outage(call):
        if call.kind == "research":
            began.append(time.monotonic())
            return began[-1] < began[0] + 90 and Reply("Bad gateway", 502)
        return None

    agent.profile["model"] |= {"parameters": {"max_tokens": 16_000}, "contextTokens": 128_000}
    agent.spec["depth"], agent.model.before, began = "deep", outage, []
    assert "read no page" not in agent.succeeds().report


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("chat", {"error": {"code": "429", "message": "Too many tokens, please wait"}}),
        ("responses", {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}}),
        ("responses", {"type": "error", "error": {"type": "overloaded_error"}}),
    ],
)
def test_a_rate_limit_inside_a_stream_is_waited_for_and_costs_nothing(speaking, api, event):
    agent = speaking(api, stream=True)
    first(agent.model, "research", *[Reply.stream([event])] * 5)
    done = agent.succeeds()
    assert (done.spent.estimated, done.log.count("Trying again")) == (False, 5)


def test_a_proxy_variable_of_langchains_does_not_stop_the_run(agent):
    agent.env["OPENAI_PROXY"] = "http://127.0.0.1:9"
    assert set(agent.succeeds().verdicts) == {"supported"}


def test_a_proxy_that_cuts_every_report_cannot_make_a_run_outspend_its_budget(agent_on):
    agent = agent_on(StandInBehindAProxy())
    agent.profile["model"]["retryFor"] = "1h"
    agent.spec["budget"] = {"tokens": 15_000}
    done = agent.run()
    assert done.reason == "BudgetExhausted"
    assert sum(agent.model.billed) <= done.spent.tokens <= 15_000


def test_a_server_that_refuses_to_count_a_stream_is_asked_without(speaking):
    agent = speaking("chat", stream=True)
    refusal = Reply.error(400, "Unrecognized request argument supplied: stream_options")
    agent.model.before = lambda call: "stream_options" in call.body and refusal
    assert agent.succeeds().spent.estimated
    assert ["stream_options" in call.body for call in agent.model.calls].count(True) == 1


@STREAMED_OR_NOT
@pytest.mark.parametrize("error", [{"error": {"code": 502, "message": "Provider disconnected"}}, {}], ids=str)
def test_a_reply_that_openrouter_ends_with_an_error_is_asked_for_again(speaking, stream, error):
    agent, half = speaking("chat", stream=stream), Reply.message(f"{GOOD} HALF", finish="error")
    half.body["choices"][0] |= error
    first(agent.model, "write", half)
    done = agent.succeeds()
    assert "HALF" not in done.report
    assert done.spent.tokens == sum(agent.model.billed)


def test_a_402_that_says_when_to_come_back_is_waited_for(agent):
    busy = Reply.error(
        402, "Your in-flight requests would exceed your credits", headers={"Retry-After": "30"}
    )
    first(agent.model, "research", busy)
    agent.succeeds()
    assert agent.storage.seconds >= 30
    assert "in-flight requests" in agent.storage.waits[0]


@pytest.mark.parametrize("status", [400, 422, 429])
def test_a_gateways_spent_budget_is_not_blamed_on_the_task(agent, status):
    spent = Reply.error(status, "Budget has been exceeded! Current cost: 10.2", type="budget_exceeded")
    always(agent.model, "research", spent)
    failed = agent.run()
    assert (failed.reason, len(agent.model.calls)) == ("ModelRefused", 1)
    assert "not this task's budget" in failed.message


def test_a_429_that_only_speaks_of_quota_is_tried_for_a_while(agent):
    quota = Reply.error(429, "INSUFFICIENT QUOTA")
    always(agent.model, "research", quota)
    failed = agent.run()
    assert (failed.reason, failed.spent.tokens) == ("ModelUnavailable", 0)
    assert "INSUFFICIENT QUOTA" in failed.message
    first(agent.model, "research", quota, quota)
    agent.succeeds()


def test_a_request_above_the_limit_for_a_minute_is_made_smaller(agent):
    def limit(call):
        if (size := len(call.text) // 4) > 2000:
            refused.append(size)
            return Reply.error(
                429, f"Request too large on tokens per min (TPM): Limit 2000, Requested {size}."
            )
        return None

    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 6)}
    agent.model.before, refused = limit, []
    assert "Trying again" not in agent.succeeds().log
    assert 0 < len(set(refused)) == len(refused)


@pytest.mark.parametrize("depth", ["quick", "deep"])
@pytest.mark.parametrize("where", ["snippet", "page"])
def test_a_page_that_sets_off_azures_filter_is_left_out_and_the_report_says_so(from_example, depth, where):
    agent = from_example("azure", pages=3, parallel=3)
    opening = "How PostgreSQL ends idle sessions with idle_session_timeout. " * (4 if where == "page" else 1)
    page = f"<title>How does PostgreSQL end idle sessions</title><p>{opening}It is FLAGGED as idle.</p>"
    url = agent.web.add_page("/touchy", page)
    agent.spec["depth"] = depth
    done = agent.succeeds()
    assert "FLAGGED" not in done.report
    assert url in done.report.partition("## Sources")[0]
    assert "content filter refused" in done.report
    assert "leaves out 1 page" in done.message
    assert set(done.verdicts) == {"supported"}


def test_a_question_that_sets_off_the_filter_blames_no_page(from_example):
    agent = from_example("azure")
    agent.spec |= {"prompt": "Why is a session FLAGGED?", "sources": {"urls": [f"{agent.web.url}/pgbouncer"]}}
    failed = agent.run()
    assert failed.reason == "ModelRefused"
    assert "content filter" in failed.message
    assert "left out" not in failed.log


@BOTH_APIS
@STREAMED_OR_NOT
@pytest.mark.parametrize("kind", ["research", "write"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply.message(refusal="I cannot help with that."), "It said: I cannot help with that."),
        (Reply.message(finish="length"), "reasoning filled its output limit"),
    ],
    ids=["refusal", "only reasoning"],
)
def test_a_reply_with_no_answer_is_reported_by_its_real_cause(speaking, api, stream, kind, reply, cause):
    agent = speaking(api, stream=stream)
    always(agent.model, kind, reply)
    failed = agent.run()
    assert failed.phase == "Failed"
    assert cause in failed.message
    assert "call tools" not in failed.message


@BOTH_APIS
def test_a_query_in_the_base_url_is_sent_with_each_request(speaking, api):
    agent = speaking(api)
    agent.profile["model"]["baseURL"] += "/?api-version=preview&tag=a%26b"
    agent.succeeds()
    assert {call.query for call in agent.model.calls} == {"api-version=preview&tag=a%26b"}


def test_each_research_request_is_the_one_before_and_one_more_exchange(from_example):
    agent = from_example("openrouter", searches=2, pages=6)
    agent.succeeds()
    turns = [call.body["messages"] for call in agent.model.calls if call.kind == "research"]
    assert [len(messages) for messages in turns] == list(range(2, 20, 2))
    assert all(turns[-1][: len(messages)] == messages for messages in turns)


@pytest.mark.parametrize("name", ["openrouter", "openai", "gemini"])
def test_signed_reasoning_stays_valid_when_the_history_outgrows_the_window(from_example, name):
    agent = from_example(name, pages=8)
    add_long_pages(agent.web, 8)
    agent.spec["prompt"] = "quokka marsupial?"
    agent.profile["model"] |= {"contextTokens": 4096, "parameters": {}}
    assert len(agent.succeeds().evidence["sources"]) == 8
    assert any("Earlier turns are left out" in call.text for call in agent.model.calls)
