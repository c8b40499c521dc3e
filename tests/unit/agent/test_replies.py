"""Replies that have broken other agents. The stand-in refuses any malformed replay with a 400."""

import asyncio
import json

import pytest

from tests.support.model import Reply
from tests.support.scripts import GOOD, first

SEARCH = {"name": "web_search", "arguments": {"query": "idle sessions"}}


def raw_call(arguments, name="web_search", **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


@pytest.mark.parametrize(
    "reply",
    [
        Reply.message(tool_calls=[raw_call('{"query":"idle sessions"', id="a")]),
        Reply.message(tool_calls=[raw_call({"query": "idle sessions"})]),
        Reply.message(json.dumps(SEARCH)),
        Reply.message(f"<think>hm</think>I will search.\n<tool_call>{json.dumps(SEARCH)}</tool_call>"),
    ],
    ids=["unclosed", "object without id", "in content", "in tags"],
)
def test_a_malformed_call_is_repaired(agent, reply):
    first(agent.model, "research", reply)
    assert "web_search" not in agent.succeeds().report
    assert agent.web.targets("search") == ["idle sessions"]


def test_hopeless_calls_get_tool_errors_and_fresh_ids(agent):
    calls = [
        raw_call("not json", id="same"),
        raw_call("{}", name="run shell!", id="same"),
        raw_call('{"url": "http://127.0.0.1:9/invented"}', name="fetch_url", id=""),
        raw_call(None, name="write_report", id=None),
    ]
    first(agent.model, "research", Reply.message(tool_calls=calls))
    agent.model.searches = 2
    agent.succeeds()
    answers = [
        message["content"] for message in agent.model.calls[1].body["messages"] if message["role"] == "tool"
    ]
    for answer, words in zip(
        answers, ["JSON object", "no such tool", "not in the task", "no page"], strict=True
    ):
        assert words in answer
    assert [tool["function"]["name"] for tool in agent.model.calls[1].body["tools"]] == ["web_search"]
    assert not any("tool_choice" in call.body for call in agent.model.calls)


def test_thoughts_and_calls_never_reach_the_report(agent):
    first(
        agent.model,
        "write",
        Reply.message(None, reasoning_content="secret musing"),
        Reply.message('{"name": "write_report", "arguments": {}}'),
        Reply.message(f"<think>secret musing [2]</think>{GOOD}"),
    )
    assert agent.succeeds().report.startswith(f"{GOOD}\n\n## Sources")


def test_a_model_that_never_writes_is_a_failure(agent):
    agent.model.before = lambda call: (
        call.kind == "write" and Reply.message("<think>for ever", finish="length")
    )
    failed = agent.run()
    assert failed.reason == "NoReport"


def test_reasoning_and_signatures_are_echoed(agent):
    signed = raw_call('{"query": "idle"}', id="a", extra_content={"google": {"thought_signature": "sig"}})
    first(agent.model, "research", Reply.message(tool_calls=[signed], reasoning_content="because"))
    agent.succeeds()
    replayed = agent.model.calls[3].body["messages"][2]
    assert replayed["reasoning_content"] == "because"
    assert replayed["tool_calls"][0]["extra_content"] == signed["extra_content"]


async def drip():
    for _ in range(600):
        yield b" "
        await asyncio.sleep(0.1)


@pytest.mark.parametrize(
    "replies",
    [
        [Reply({"choices": None}), Reply({"choices": []})],
        [Reply("<html>Sign in</html>", headers={"Content-Type": "text/html"})],
        [Reply.error(429, "slow down", headers={"Retry-After": "1"}), Reply.error(503, "Loading model")],
        [Reply(drip)],
    ],
    ids=["no choices", "html", "busy", "drip"],
)
def test_a_server_in_trouble_is_waited_for(agent, replies):
    agent.profile["model"]["timeout"] = "4s"
    first(agent.model, "research", *replies)
    done = agent.succeeds()
    assert done.log.count("Trying again") >= len(replies)
    assert agent.model.kinds()[len(replies) :] == ["research"] * 4 + ["write", "judge"]


def test_a_server_that_stays_down_fails_the_run_at_the_deadline(agent):
    agent.profile["model"]["retryFor"] = "1s"
    agent.model.before = lambda call: Reply.error(503, "upstream is gone")
    failed = agent.run()
    assert failed.reason == "ModelUnavailable"
    assert "upstream is gone" in failed.message
    assert failed.spent.tokens == 0


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Reply.error(401, "no"), "model.apiKeySecret"),
        (Reply.error(404, "The model `stand-in` does not exist"), "model.name"),
        (Reply.error(429, "You exceeded your quota", code="insufficient_quota"), "out of credit"),
        (Reply.error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "call tools"),
        (Reply.error(400, "Unsupported value: 'temperature' does not support 0"), "change temperature"),
    ],
)
def test_a_permanent_refusal_fails_at_once_and_says_what_to_change(agent, reply, remedy):
    agent.profile["model"]["parameters"] = {"temperature": 0}
    agent.model.before = lambda call: reply
    failed = agent.run()
    assert (failed.reason, len(agent.model.calls)) == ("ModelRefused", 1)
    assert remedy in failed.message


@pytest.mark.parametrize("parameters", [{}, {"max_tokens": 900, "top_k": 5}, {"max_completion_tokens": 900}])
def test_only_what_the_profile_sets_is_sent_and_by_its_name(agent, parameters):
    agent.profile["model"] |= {"parameters": parameters, "name": "gpt-5-pro"}
    agent.succeeds()
    for call in agent.model.calls:
        assert {
            key: value for key, value in call.body.items() if key not in ("model", "messages", "tools")
        } == parameters


def test_missing_usage_is_estimated_and_said_to_be(agent):
    agent.model.pages = 8
    agent.spec["budget"] = {"tokens": 9000}
    agent.model.before = lambda call: Reply(
        agent.model.script(call).body | {"usage": {"prompt_tokens": None}}
    )
    done = agent.run()
    assert done.phase == "Partial"
    assert done.spent.estimated
    assert sum(len(call.text) // 4 for call in agent.model.calls) < done.spent.tokens <= 9000


def test_a_report_that_is_cut_off_is_continued(agent):
    first(agent.model, "write", Reply.message(GOOD[:40], finish="length"), Reply.message(GOOD[20:]))
    assert agent.succeeds().report.startswith(f"{GOOD}\n")
    assert agent.model.calls[-2].body["messages"][-2] == {"role": "assistant", "content": GOOD[:40]}


def test_a_report_that_stays_cut_off_is_partial(agent):
    agent.model.before = lambda call: call.kind == "write" and Reply.message(f"{GOOD} And", finish="length")
    done = agent.run()
    assert (done.phase, done.reason) == ("Partial", "ReportTruncated")
    assert "This report was cut off" in done.report


def test_empty_searches_never_lead_to_a_report(agent):
    agent.spec["prompt"] = "zzzz qqqq"
    failed = agent.run()
    assert failed.reason == "NoEvidence"
    assert "Every search was empty" in failed.message
    assert "write" not in agent.model.kinds()


@pytest.mark.parametrize(
    "reply",
    [Reply.message(f"# Report\n\n{GOOD}"), Reply.calls(("web_search", {"query": "idle"}))],
    ids=["prose", "loop"],
)
def test_a_model_that_never_reads_reaches_an_end(agent, reply):
    agent.model.before = lambda call: reply
    failed = agent.run()
    assert failed.reason == "NoEvidence"
    assert len(agent.model.calls) <= 7
    assert len(agent.web.targets("search")) <= 1


@pytest.mark.parametrize("stuck", ["prose", "loop"])
def test_a_model_that_is_stuck_after_reading_still_writes(agent, stuck):
    again = Reply.calls(("fetch_url", {"url": f"{agent.web.url}/idle-session-timeout"}))
    reply = again if stuck == "loop" else Reply.message("I think that will do.")
    agent.model.before = lambda call: call.kind == "research" and call.made("fetch_url") and reply
    assert "will do" not in agent.succeeds().report
    assert agent.web.targets("page") == ["/idle-session-timeout"]
    assert agent.model.kinds().count("research") <= 5


@pytest.mark.parametrize(
    "reply",
    [
        Reply.message("Let me search some more.", tool_calls=[raw_call('{"query": "idle"}', id="a")]),
        Reply.message(f"Let me search some more.\n<tool_call>{json.dumps(SEARCH)}</tool_call>"),
        Reply.message('{"name": "web_search", "arguments": {"query": "Let me'),
    ],
    ids=["beside a call", "call in text", "broken call"],
)
def test_words_that_come_with_a_call_are_not_the_report(agent, reply):
    agent.model.before = lambda call: call.kind == "write" and reply
    assert agent.run().reason == "NoReport"


def test_a_report_that_comes_with_a_call_is_kept(agent):
    first(agent.model, "write", Reply.message(GOOD, tool_calls=[raw_call("{}", name="write_report", id="a")]))
    assert agent.succeeds().report.startswith(GOOD)


def test_an_output_cap_that_means_no_cap_is_passed_on(agent):
    agent.profile["model"]["parameters"] = {"max_tokens": -1}
    agent.succeeds()
    assert {call.body["max_tokens"] for call in agent.model.calls} == {-1}
