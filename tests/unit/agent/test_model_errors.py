"""A model call that fails: whether it is tried again, what it costs, and which cause is named."""

import time

import pytest

from tests.support import streams
from tests.support.model import Reply
from tests.support.scripts import GOOD, add_long_pages, always, first
from tests.support.services import (
    StandInBehindAProxy,
)
from tests.unit.agent.apis import BOTH_APIS, STREAMED_OR_NOT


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


def test_a_proxy_that_cuts_every_report_cannot_make_a_run_outspend_its_budget(agent_on):
    agent = agent_on(StandInBehindAProxy())
    agent.profile["model"]["retryFor"] = "1h"
    agent.spec["budget"] = {"tokens": 15_000}
    done = agent.run()
    assert done.reason == "BudgetExhausted"
    assert sum(agent.model.billed) <= done.spent.tokens <= 15_000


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
