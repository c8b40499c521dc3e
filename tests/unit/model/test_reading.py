import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.text import clean_json
from research_runner.agent.plan import read_plan
from research_runner.agent.researching.history import TurnRequest
from research_runner.agent.researching.turns import read_turn
from research_runner.agent.writing.drafts import join
from research_runner.checks.rulings import read_verdicts
from research_runner.journal.researcher import Researcher
from research_runner.model import chat_api, responses_api
from research_runner.model.usage import Usage, read_usage
from research_runner.tools.registry import TOOLS
from tests.support.streams import chat_events

CALL = '{"name": "web_search", "arguments": {"query": "x"}}'


def reply(**message):
    return chat_api.read({"choices": [{"message": message}]})


def turn(**message):
    request = TurnRequest([], quotes=[], history_from=0, reminder="", hash="")
    return read_turn(reply(**message), request, Researcher(0), [tool.spec for tool in TOOLS], has_read=True)


@pytest.mark.parametrize(
    "arguments",
    [
        '{"query":"x"',
        '{"query":"x",}',
        '{"query":"x","filter":{"query":"y"},}',
        '{"query":"x","filter":{"year":2020},"si',
        '{{"query":"x"}}',
        '{"query": "x"}{"query": "y"}',
        '```json\n{"query": "x"}\n```',
        json.dumps('{"query": "x"}'),
        {"query": "x", "invented": 1},
        {"query": ["x", "y"]},
        [{"query": "x"}],
    ],
)
def test_arguments_are_repaired(arguments):
    (call,) = turn(tool_calls=[{"function": {"name": "web_search", "arguments": arguments}}]).calls
    assert call.arguments == {"query": "x"}


@pytest.mark.parametrize(
    "content",
    [
        CALL,
        f"[{CALL}]",
        f"Sure!\n```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"[TOOL_CALLS][{CALL}]",
        '<|python_tag|>{"name": "web_search", "parameters": {"query": "x"}}',
        '{"tool_calls": [{"function": {"name": "web_search", "arguments": "{\\"query\\": \\"x\\"}"}}]}',
        '<function=web_search>{"query": "x"}</function>',
        "<tool_call><function=web_search><parameter=query>\nx\n</parameter></function></tool_call>",
        "<tool_call>web_search<arg_key>query</arg_key><arg_value>x</arg_value></tool_call>",
        '<|tool_call>call:web_search{query:<|"|>x<|"|>}<tool_call|>',
        '<|channel|>commentary to=functions.web_search <|constrain|>json<|message|>{"query": "x"}<|call|>',
        '<minimax:tool_call><invoke name="web_search"><parameter name="query">x</parameter></invoke>',
        '[web_search(query="x")]',
    ],
)
def test_a_call_in_the_text_is_the_call(content):
    read = turn(content=content)
    assert (read.text, [(call.name, call.arguments) for call in read.calls]) == (
        "",
        [("web_search", {"query": "x"})],
    )


@pytest.mark.parametrize("content", ['{"name": "web_search", "argu', 'web_search("x")'])
def test_a_broken_call_in_the_text_is_not_taken_for_an_answer(content):
    assert (turn(content=content).text, turn(content=content).calls) == ("", [])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>a</think>b", "b"),
        ("<THINKING>a</THINKING>b<think>c</think>d", "bd"),
        ("opened by the template</think>b", "b"),
        ("<think>never closed", ""),
        ("[THINK]a[/THINK]b", "b"),
        ('<details type="reasoning" done="true">\n<summary>Thought</summary>\n> a\n</details>\nb', "b"),
        ("<details>a</details>b", "<details>a</details>b"),
        ("Models write `<think>` and `</think>` tags.", "Models write `<think>` and `</think>` tags."),
        ([{"type": "thinking", "thinking": "a"}, {"type": "text", "text": "b"}], "b"),
        (None, ""),
    ],
)
def test_thoughts_are_not_text(content, text):
    assert reply(content=content).text == text


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}, Usage(10, 105)),
        ({"prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 6}}, Usage(10, 0, 6)),
        ({"input_tokens": 10, "input_tokens_details": {"cache_write_tokens": 4}}, Usage(10, 0, 0, 4)),
        ({"prompt_tokens": 10, "prompt_cache_hit_tokens": 6}, Usage(10, 0, 6)),
        (
            {"input_tokens": 3, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 7},
            Usage(100, 0, 90, 7),
        ),
        ({"prompt_tokens": -1, "completion_tokens": "5", "prompt_tokens_details": None}, Usage()),
    ],
)
def test_usage_is_read_under_each_servers_names(usage, expected):
    assert read_usage({"usage": usage}) == expected


KEYS = st.sampled_from(["content", "tool_calls", "function", "name", "arguments", "id", "query", "reasoning"])
LEAVES = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(st.characters())
    | st.sampled_from(["web_search", "used", CALL])
)
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4)
)


@settings(max_examples=200)
@given(
    st.fixed_dictionaries(
        {"content": JSON, "tool_calls": st.lists(st.dictionaries(KEYS, JSON), max_size=3) | JSON}
    )
)
def test_any_message_gives_a_turn_that_can_be_stored_and_replayed(message):
    read = turn(**message)
    ids = [call.server_id or call.id for call in read.calls]
    assert len({*ids, ""}) == len(ids) + 1
    assert clean_json(read.model_dump()) == read.model_dump()


ITEM_TYPES = st.sampled_from(["message", "reasoning", "function_call", "output_text"])
ITEMS = st.lists(
    st.builds(lambda kind, rest: rest | {"type": kind}, ITEM_TYPES, st.dictionaries(KEYS, JSON, max_size=4)),
    max_size=3,
)


@given(ITEMS)
def test_any_output_of_the_responses_api_is_read(items):
    read = responses_api.read({"output": items})
    assert len(read.calls) <= sum(item["type"] == "function_call" for item in items)


@given(st.text(), st.text(min_size=1), st.lists(st.text(), max_size=3))
def test_a_streamed_reply_reads_as_the_whole_one(text, reasoning, queries):
    calls = [
        {"id": f"c{n}", "function": {"name": "web_search", "arguments": json.dumps({"query": query})}}
        for n, query in enumerate(queries)
    ]
    message = {"content": text, "reasoning_content": reasoning, "tool_calls": calls}
    body = {"choices": [{"message": message, "finish_reason": "stop"}]}
    *events, _ = chat_events(body, with_usage=True)
    assert chat_api.read(chat_api.assemble(events, closed=True)) == chat_api.read(body)


@pytest.mark.parametrize(
    "text",
    [
        '{"questions": ["a", "b", "a"]}',
        'Plan:\n```json\n["a", "b"]\n```',
        '{"x": [{"question": "a"}, {"question": "b"}]}',
        "1. a\n2) b",
        '{"assumptions": ["c"], "outline": ["d"], "sub_questions": ["a", "b"]}',
    ],
)
def test_a_plan_is_read_from_json_or_a_list(text):
    assert read_plan(text).questions == ["a", "b"]


def test_only_a_plain_yes_or_no_is_a_verdict():
    text = '[{"claim": 1, "supported": "false"}, {"claim": 2, "supported": "partly"},'
    text += '{"id": "3", "verdict": "Supported"}, {"cla'
    assert {n: verdict.supported for n, verdict in read_verdicts(text).items()} == {1: False, 3: True}


@pytest.mark.parametrize(
    "rest",
    [
        "ter of the report.",
        "is the first chapter of the report.",
        "# A title that is long\n\nThis is the first chapter of the report.",
    ],
)
def test_a_continuation_joins_without_repeats(rest):
    start = "# A title that is long\n\nThis is the first chap"
    assert join(start, rest) == start + "ter of the report."


def test_verdicts_are_read_from_plain_lines():
    text = "Claim 1: supported\n2. **Not supported** - wrong year\n3: supported in part\n4. No doubt it holds"
    found = {n: (verdict.supported, verdict.reason) for n, verdict in read_verdicts(text).items()}
    assert found == {1: (True, ""), 2: (False, "wrong year")}


def test_a_judge_that_counts_from_zero_gives_no_verdict():
    assert read_verdicts('[{"claim": 0, "supported": false}, {"claim": 1, "supported": true}]') == {}
