"""Replies that have broken other agents. The stand-in refuses any malformed replay with a 400."""

import json
import time

import pytest

from tests.support.model import Reply

SEARCH = {"name": "web_search", "arguments": {"query": "idle sessions"}}
GOOD = "PostgreSQL ends idle sessions with the idle_session_timeout setting [1]."


def first(local, kind, *replies):
    """Answer the first calls of a kind with `replies`."""
    waiting = list(replies)
    local.model.before = lambda call: call.kind == kind and waiting and waiting.pop(0)


def raw_call(arguments, name="web_search", **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def succeeds(local):
    done = local.run_here()
    assert done.status["phase"] == "Succeeded", done.log
    return done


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
def test_a_malformed_call_is_repaired(local, reply):
    first(local, "research", reply)
    assert "web_search" not in succeeds(local).report
    assert local.web.targets("search") == ["idle sessions"]


def test_hopeless_calls_get_tool_errors_and_fresh_ids(local):
    calls = [
        raw_call("not json", id="same"),
        raw_call("{}", name="run shell!", id="same"),
        raw_call('{"url": "http://127.0.0.1:9/invented"}', name="fetch_url", id=""),
        raw_call(None, name="write_report", id=None),
    ]
    first(local, "research", Reply.message(tool_calls=calls))
    local.model.searches = 2
    succeeds(local)
    answers = [
        message["content"] for message in local.model.calls[1].body["messages"] if message["role"] == "tool"
    ]
    for answer, words in zip(
        answers, ["JSON object", "no such tool", "not in the task", "no page"], strict=True
    ):
        assert words in answer
    assert [tool["function"]["name"] for tool in local.model.calls[1].body["tools"]] == ["web_search"]
    assert not any("tool_choice" in call.body for call in local.model.calls)


def test_thoughts_and_calls_never_reach_the_report(local):
    first(
        local,
        "write",
        Reply.message(None, reasoning_content="secret musing"),
        Reply.message('{"name": "write_report", "arguments": {}}'),
        Reply.message(f"<think>secret musing [2]</think>{GOOD}"),
    )
    assert succeeds(local).report.startswith(f"{GOOD}\n\n## Sources")


def test_a_model_that_never_writes_is_a_failure(local):
    local.model.before = lambda call: (
        call.kind == "write" and Reply.message("<think>for ever", finish="length")
    )
    failed = local.run_here()
    assert (failed.code, failed.status["reason"]) == (1, "NoReport")


def test_reasoning_and_signatures_are_echoed(local):
    signed = raw_call('{"query": "idle"}', id="a", extra_content={"google": {"thought_signature": "sig"}})
    first(local, "research", Reply.message(tool_calls=[signed], reasoning_content="because"))
    succeeds(local)
    replayed = local.model.calls[3].body["messages"][2]
    assert replayed["reasoning_content"] == "because"
    assert replayed["tool_calls"][0]["extra_content"] == signed["extra_content"]


def drip():
    for _ in range(600):
        yield b" "
        time.sleep(0.1)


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
def test_a_server_in_trouble_is_waited_for(local, replies):
    local.profile["model"]["timeout"] = "4s"
    first(local, "research", *replies)
    done = succeeds(local)
    assert done.log.count("Trying again") >= len(replies)
    assert done.status["progress"]["steps"] == 4


def test_a_server_that_stays_down_fails_the_run_at_the_deadline(local):
    local.profile["model"]["retryFor"] = "1s"
    local.model.before = lambda call: Reply.error(502, "upstream is gone")
    failed = local.run_here()
    assert failed.status["reason"] == "ModelUnavailable"
    assert "upstream is gone" in failed.status["message"]
    assert failed.status["usage"]["tokens"] == 0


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
def test_a_permanent_refusal_fails_at_once_and_says_what_to_change(local, reply, remedy):
    local.profile["model"]["parameters"] = {"temperature": 0}
    local.model.before = lambda call: reply
    failed = local.run_here()
    assert (failed.code, failed.status["reason"], len(local.model.calls)) == (1, "ModelRefused", 1)
    assert remedy in failed.status["message"]


@pytest.mark.parametrize("parameters", [{}, {"max_tokens": 900, "top_k": 5}, {"max_completion_tokens": 900}])
def test_only_what_the_profile_sets_is_sent_and_by_its_name(local, parameters):
    local.profile["model"] |= {"parameters": parameters, "name": "gpt-5-pro"}
    succeeds(local)
    for call in local.model.calls:
        assert {
            key: value for key, value in call.body.items() if key not in ("model", "messages", "tools")
        } == parameters


def test_missing_usage_is_estimated_and_said_to_be(local):
    local.model.pages = 8
    local.spec["budget"] = {"tokens": 9000}
    local.model.before = lambda call: Reply(
        local.model.script(call).body | {"usage": {"prompt_tokens": None}}
    )
    status = local.run_here().status
    assert status["phase"] == "Partial"
    assert status["usage"]["estimated"]
    assert sum(len(call.text) // 4 for call in local.model.calls) < status["usage"]["tokens"] <= 9000


def test_a_report_that_is_cut_off_is_continued(local):
    first(local, "write", Reply.message(GOOD[:40], finish="length"), Reply.message(GOOD[20:]))
    assert succeeds(local).report.startswith(f"{GOOD}\n")
    assert local.model.calls[-2].body["messages"][-2] == {"role": "assistant", "content": GOOD[:40]}


def test_a_report_that_stays_cut_off_is_partial(local):
    local.model.before = lambda call: call.kind == "write" and Reply.message(f"{GOOD} And", finish="length")
    done = local.run_here()
    assert (done.status["phase"], done.status["reason"]) == ("Partial", "ReportTruncated")
    assert "This report was cut off" in done.report


def test_empty_searches_never_lead_to_a_report(local):
    local.spec["prompt"] = "zzzz qqqq"
    failed = local.run_here()
    assert (failed.code, failed.status["reason"]) == (1, "NoEvidence")
    assert "Every search was empty" in failed.status["message"]
    assert "write" not in local.model.kinds()


@pytest.mark.parametrize(
    "reply",
    [Reply.message(f"# Report\n\n{GOOD}"), Reply.calls(("web_search", {"query": "idle"}))],
    ids=["prose", "loop"],
)
def test_a_model_that_never_reads_reaches_an_end(local, reply):
    local.model.before = lambda call: reply
    failed = local.run_here()
    assert failed.status["reason"] == "NoEvidence"
    assert len(local.model.calls) <= 7
    assert len(local.web.targets("search")) <= 1


@pytest.mark.parametrize("stuck", ["prose", "loop"])
def test_a_model_that_is_stuck_after_reading_still_writes(local, stuck):
    again = Reply.calls(("fetch_url", {"url": f"{local.web.url}/idle-session-timeout"}))
    reply = again if stuck == "loop" else Reply.message("I think that will do.")
    local.model.before = lambda call: call.kind == "research" and call.made("fetch_url") and reply
    assert "will do" not in succeeds(local).report
    assert local.web.targets("page") == ["/idle-session-timeout"]
    assert local.model.kinds().count("research") <= 5


@pytest.mark.parametrize(
    "reply",
    [
        Reply.message("Let me search some more.", tool_calls=[raw_call('{"query": "idle"}', id="a")]),
        Reply.message(f"Let me search some more.\n<tool_call>{json.dumps(SEARCH)}</tool_call>"),
        Reply.message('{"name": "web_search", "arguments": {"query": "Let me'),
    ],
    ids=["beside a call", "call in text", "broken call"],
)
def test_words_that_come_with_a_call_are_not_the_report(local, reply):
    local.model.before = lambda call: call.kind == "write" and reply
    assert local.run_here().status["reason"] == "NoReport"


def test_a_report_that_comes_with_a_call_is_kept(local):
    first(local, "write", Reply.message(GOOD, tool_calls=[raw_call("{}", name="write_report", id="a")]))
    assert succeeds(local).report.startswith(GOOD)


def test_an_output_cap_that_means_no_cap_is_passed_on(local):
    local.profile["model"]["parameters"] = {"max_tokens": -1}
    succeeds(local)
    assert {call.body["max_tokens"] for call in local.model.calls} == {-1}
