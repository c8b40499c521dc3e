"""Limits that a server does not announce: the runner finds each once, and remembers it over a restart."""

import asyncio
import json
import time

import pytest

from tests.support.model import Reply
from tests.support.scripts import add_long_pages, first
from tests.support.services import StandInOllama


def burst(*queries):
    return Reply.calls(*(("web_search", {"query": f"idle {query}"}) for query in queries))


def limit_the_rate(web, kind, interval, **headers):
    """Answer 429 to a call that comes too soon after the last. Returns the refused ones."""
    respond, refused, last = web.respond, [], [-interval]

    def limited(method, target, *rest):
        if target.startswith("/search") == (kind == "search") and target != "/robots.txt":
            if time.monotonic() - last[0] < interval:
                refused.append(target)
                return 429, headers, json.dumps({"error": "slow down"})
            last[0] = time.monotonic()
        return respond(method, target, *rest)

    web.respond = limited
    return refused


@pytest.mark.parametrize("window", [2048, 3000, 4096])
def test_a_prompt_that_was_silently_cut_is_sent_again_at_a_size_that_fits(agent_on, window):
    agent = agent_on(StandInOllama(window=window))
    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 8)}
    done = agent.succeeds()
    assert len(agent.model.truncated) == 1
    assert "truncated the prompt" in done.log
    assert "model.contextTokens" in done.log


@pytest.mark.parametrize("count", [1, 100, 1024, 2048])
def test_a_server_that_always_gives_one_count_is_not_taken_to_cut_prompts(agent, count):
    usage = {"usage": {"prompt_tokens": count, "completion_tokens": 10}}
    agent.model.before = lambda call: Reply(agent.model.script(call).body | usage)
    agent.model.pages = 8
    assert "truncated" not in agent.succeeds().log


def test_a_cutting_servers_window_is_remembered(agent_on):
    agent = agent_on(StandInOllama(window=4096))
    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 8)}
    agent.run_until(lambda call: call.kind == "write")
    agent.succeeds()
    assert len(agent.model.truncated) == 1


@pytest.mark.parametrize(
    ("settings", "breaks_the_limit", "refusal"),
    [
        ({}, lambda call: len(call.text) > 9000, "This model's maximum context length is 3000 tokens."),
        ({"stream": True}, lambda call: "stream_options" in call.body, "Unknown field: stream_options"),
    ],
    ids=["window", "unwanted field"],
)
def test_a_refusal_is_not_met_again_after_a_restart(agent, settings, breaks_the_limit, refusal):
    agent.profile["model"] |= settings
    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 8)}
    agent.model.before = lambda call: breaks_the_limit(call) and Reply.error(400, refusal)
    agent.run_until(lambda call: call.kind == "write")
    assert any(map(breaks_the_limit, agent.model.calls))
    agent.forget_calls()
    agent.succeeds()
    assert not any(map(breaks_the_limit, agent.model.calls))


def test_a_servers_long_replies_are_reserved_for_after_a_restart(agent):
    usage = {"usage": {"prompt_tokens": 5000, "completion_tokens": 4000}}
    agent.model.before = lambda call: Reply(agent.model.script(call).body | usage)
    agent.run_until(lambda call: len(agent.model.calls) == 2)
    agent.run_until(lambda call: True)
    _, reserved = agent.storage.ledger[2, 1]
    assert reserved.output_tokens == 4000
    assert reserved.input_tokens >= 5000


def test_what_was_learned_is_dropped_when_the_profile_changes(agent_on):
    agent = agent_on(StandInOllama(window=2048))
    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 8)}
    agent.run_until(lambda call: call.kind == "write")
    agent.model.window = agent.profile["model"]["contextTokens"] = 16_384
    agent.succeeds()
    assert len(agent.model.calls[-2].text) // 4 > 2048


@pytest.mark.parametrize(("interval", "headers"), [(1, {}), (2, {}), (5, {"Retry-After": "5"})], ids=str)
def test_a_burst_of_searches_that_sets_off_a_limit_loses_none(agent, interval, headers):
    limit_the_rate(agent.web, "search", interval, **headers)
    first(agent.model, "research", burst(*range(10)))
    agent.succeeds()
    assert len(agent.web.targets("search")) == 10
    assert "service is down" not in agent.model.calls[1].text


def test_a_search_services_pace_is_remembered(agent):
    refused = limit_the_rate(agent.web, "search", 1)
    first(agent.model, "research", burst(*"abc"), burst(*"def"))
    agent.run_until(lambda call: len(agent.model.calls) == 2)
    assert refused
    refused.clear()
    agent.clock.now += 60
    agent.succeeds()
    assert (refused, len(agent.web.targets("search"))) == ([], 6)


def test_a_pace_that_the_profile_states_is_never_exceeded(agent):
    agent.profile["search"]["requestsPerSecond"] = 0.5
    refused = limit_the_rate(agent.web, "search", 2)
    first(agent.model, "research", burst(*range(5)))
    agent.succeeds()
    assert (refused, len(agent.web.targets("search"))) == ([], 5)


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "1"}], ids=str)
def test_a_burst_of_fetches_that_sets_off_a_sites_limit_loses_no_page(agent, headers):
    refused = limit_the_rate(agent.web, "page", 1, **headers)
    agent.model.pages = agent.model.parallel = 5
    assert len(agent.succeeds().evidence["sources"]) == 5
    assert refused


def test_parallel_researchers_get_past_a_model_that_takes_one_call_at_a_time(agent):
    def one_at_a_time(call):
        if time.monotonic() < busy_until[0]:
            return Reply.error(429, "Too many concurrent requests")
        busy_until[0] = time.monotonic() + 5

        async def slowly():
            await asyncio.sleep(5)
            yield json.dumps(agent.model.script(call).body).encode()

        return Reply(slowly)

    agent.spec["depth"], agent.model.before, busy_until = "deep", one_at_a_time, [0.0]
    assert "read no page" not in agent.succeeds().report
