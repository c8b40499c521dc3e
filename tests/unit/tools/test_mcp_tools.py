"""A server's tools, from the model's call to the outcome. The connection is a stand-in."""

import json
import re
from base64 import b64encode
from datetime import date
from types import SimpleNamespace

import pytest
from mcp.types import CallToolResult

from research_core.api.profile import RunnerProfile
from research_runner.agent.researching import arguments
from research_runner.journal.entries import Listed, ListedTool
from research_runner.model.messages import Message, Request, ToolCall
from research_runner.model.text_calls import calls_in_text
from research_runner.tools.mcp.tools import tools_of
from research_runner.tools.tool import Failure, Hits, Refusal

TEXT = {"type": "string"}
CONVENTION = {
    "search": {"properties": {"query": TEXT}, "required": ["query"]},
    "fetch": {"properties": {"id": TEXT}, "required": ["id"]},
}
QUERY = {
    "properties": {
        "sql": TEXT,
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "exact": {"type": "boolean"},
        "key": {"type": ["string", "integer"]},
        "order": {"enum": ["asc", "desc"]},
        "tags": {"type": "array", "items": TEXT},
        "range": {"$ref": "#/$defs/Range"},
    },
    "required": ["sql"],
    "$defs": {"Range": {"properties": {"from": {"type": "number"}}}},
}


class StandInConnection:
    name = "wiki"

    def __init__(self, schemas, *, is_down=False, window=32_000, description=""):
        server = {"url": "http://wiki.test/mcp", "tools": list(schemas), "description": "Our wiki"}
        model = {"baseURL": "http://model.test", "name": "m", "contextTokens": window}
        profile = RunnerProfile(model=model, mcp={"wiki": server})
        self.settings, self.sent, self.result = profile.mcp["wiki"], [], {"content": [text("Done.")]}
        self._listed = [
            ListedTool(name=name, description=description, input_schema=json.dumps(it))
            for name, it in {**schemas, "unlisted": QUERY}.items()
        ]
        task = SimpleNamespace(sources=SimpleNamespace(servers=["wiki"]))
        listed = Listed(server="wiki", tools=[] if is_down else self._listed)
        self.offered = tools_of(SimpleNamespace(assignment=task, profile=profile), self, listed)

    async def tools(self):
        return self._listed

    async def call(self, tool, values):
        self.sent.append(values)
        return CallToolResult.model_validate({"content": []} | self.result)

    async def asked(self, given, tool=0, **result):
        """The outcome of the model's call."""
        self.result, tool = result or self.result, self.offered[tool]
        return await tool.call(arguments.to_store(ToolCall(tool.spec.name, given), tool.spec))


def text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"limit": 0, "exact": False, "tags": [], "key": 7}, ...),
        ({"sql": "SELECT 1\n  WHERE a < 'é'  -- " + "x" * 5000, "key": "7", "limit": 2**63}, ...),
        ({"sql": "", "tags": ["a", "b"], "range": {"from": 1.5}}, ...),
        ({"sql": "null"}, ...),
        ({"sql": '{"a": 1}'}, ...),
        ({"limit": "5", "exact": "False", "tags": '["a"]'}, {"limit": 5, "exact": False, "tags": ["a"]}),
        ({"limit": 5.0, "tags": "a", "sql": 12}, {"limit": 5, "tags": ["a"], "sql": "12"}),
        ({"tags": [1], "range": '{"from": "2"}'}, {"tags": ["1"], "range": {"from": 2}}),
        ({"limit": None, "order": "", "tags": "null", "range": "", "focus": "prices"}, {}),
        ({"limit": "many"}, ...),
    ],
)
async def test_the_server_and_the_history_get_each_value_in_its_type(given, sent):
    server = StandInConnection({"query": QUERY})
    given, sent = {"sql": "q"} | given, {"sql": "q"} | (given if sent is ... else sent)
    await server.asked(given)
    assert json.dumps(server.sent, sort_keys=True) == json.dumps([sent], sort_keys=True)
    spec = server.offered[0].spec
    stored = ToolCall(spec.name, arguments.to_store(ToolCall(spec.name, given), spec))
    [shown] = arguments.as_given(Message("assistant", "", [stored]), [spec]).calls
    assert {name: it for name, it in shown.arguments.items() if name != "focus"} == sent


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>{"name": "wiki__query", "arguments": {"sql": "a < 5", "limit": 0, "range": {"from": 2}}}',
        "<function=wiki__query>\n<parameter=sql>\na < 5\n</parameter>\n<parameter=limit>\n0\n</parameter>\n"
        '<parameter=range>\n{"from": 2}\n</parameter>\n</function>',
        '<invoke name="wiki__query"><parameter name="range">{"from": 2}</parameter>'
        '<parameter name="limit">0</parameter><parameter name="sql">a < 5</parameter></invoke>',
        "[wiki__query(sql='a < 5', limit=0, range={'from': 2})]",
        'wiki__query(sql="a < 5", range={"from": 2}, limit=0)',
    ],
)
async def test_a_call_that_is_written_as_text_keeps_its_values(written):
    server = StandInConnection({"query": QUERY})
    [call] = calls_in_text(written, [server.offered[0].spec])
    await server.asked(call.arguments)
    assert server.sent == [{"sql": "a < 5", "limit": 0, "range": {"from": 2}}]


async def test_a_value_that_is_too_long_is_refused_and_not_cut():
    server = StandInConnection({"query": QUERY})
    assert isinstance(await server.asked({"sql": "x" * 20_001}), Refusal)
    assert server.sent == []


async def test_names_are_made_valid_and_unique_and_the_server_gets_its_own():
    schema = {"properties": {"$filter": TEXT, "_filter": TEXT, "focus": TEXT}}
    server = StandInConnection(dict.fromkeys(["a.b", "a/b", "a_b", "查", "x" * 99, "x" * 100], schema))
    names = {tool.spec.name for tool in server.offered}
    assert len(names) == 6
    assert all(
        re.fullmatch(r"[A-Za-z0-9_-]{1,64}", it) for it in [*names, *server.offered[0].spec.parameters]
    )
    await server.asked(dict(zip(server.offered[0].spec.parameters, "123", strict=True)))
    assert server.sent == [{"$filter": "1", "_filter": "2", "focus": "3"}]


def test_a_subject_tells_calls_apart_and_leaves_out_the_focus():
    [tool] = StandInConnection({"query": QUERY}).offered
    assert tool.subject({"sql": "größe 1", "focus": "x"}) == "mcp://wiki/query?sql=größe+1"
    calls = [{"sql": it} for it in ("a b", "a+b", "a&key=1", "<)\n" * 900, "<)\n" * 901)]
    subjects = {tool.subject(it) for it in [*calls, {"sql": "a", "key": "1"}]}
    assert len(subjects) == 6
    assert all(re.fullmatch(r"[^\s<>()]{1,200}", it) for it in subjects)


@pytest.mark.parametrize("window", [4096, 32_000])
def test_wordy_tools_take_a_fifth_of_the_window_and_keep_what_they_require(window):
    wordy = {"type": "string", "description": "Words. " * 500, "enum": [f"choice {n}" for n in range(90)]}
    schema = {"properties": {f"p{n}": wordy for n in range(60)}, "required": ["p59"]}
    server = StandInConnection(dict.fromkeys("abcd", schema), window=window, description="Words. " * 300)
    specs = [tool.spec for tool in server.offered]
    assert Request([], specs).tokens <= window // 5 + 50
    assert all(
        it.required == ["p59"] and it.description.startswith("From wiki: Our wiki. Words") for it in specs
    )


async def test_tools_that_could_not_be_listed_work_once_the_server_is_back():
    search = {"properties": {"q": TEXT}, "required": ["q"]}
    server = StandInConnection(CONVENTION | {"search": search, "query": QUERY}, is_down=True)
    assert [tool.role for tool in server.offered] == ["search", "read", "read"]
    assert '"sql"' in (await server.asked({"arguments": {"text": "q", "n": 1}}, 2)).why
    await server.asked({"query": "idle"})
    await server.asked({"arguments": {"sql": "q", "limit": "5"}}, 2)
    await server.asked({"sql": "q"}, 2)
    assert server.sent == [{"q": "idle"}, {"sql": "q", "limit": 5}, {"sql": "q"}]


RESULTS = [
    {"id": 7, "title": "Seven", "url": "file:///7"},
    {"id": "b", "url": "https://wiki.test/#/b", "text": "B"},
]


@pytest.mark.parametrize(
    "result",
    [
        {"structuredContent": {"results": RESULTS}},
        {"content": [text({"results": RESULTS})]},
        {"content": [text(RESULTS)]},
        {"content": list(map(text, RESULTS))},
        {"structuredContent": {"result": json.dumps({"results": RESULTS})}, "content": [text("2 found")]},
    ],
)
async def test_a_conventional_search_gives_hits_however_it_is_sent(result):
    found = await StandInConnection(CONVENTION).asked({"query": "q"}, **result)
    assert [(it.id, it.title, it.url, it.snippet) for it in found.hits] == [
        ("7", "Seven", "mcp://wiki/fetch?id=7", ""),
        ("b", "b", "https://wiki.test/#/b", "B"),
    ]


async def test_a_search_that_finds_nothing_is_no_failure():
    server = StandInConnection(CONVENTION)
    for result in ({"content": [text({"results": []})]}, {"content": []}):
        assert await server.asked({"query": "q"}, **result) == Hits([])


@pytest.mark.parametrize(
    ("schemas", "answer"),
    [
        (CONVENTION, "Seven is prime."),
        (CONVENTION, {"results": [{"passage": "Seven is prime."}]}),
        ({"search": CONVENTION["search"]}, {"results": [{"id": "7", "title": "Seven is prime."}]}),
    ],
)
async def test_a_search_whose_results_cannot_be_opened_is_itself_a_source(schemas, answer):
    [document] = (await StandInConnection(schemas).asked({"query": "7"}, content=[text(answer)])).documents
    assert (document.url, "Seven is prime." in document.text) == ("mcp://wiki/search?query=7", True)


async def fetched(**page):
    content = [text({"id": "7", "title": "Seven", "text": "# Seven\n\nIt is prime."} | page)]
    return (await StandInConnection(CONVENTION).asked({"id": "7"}, 1, content=content)).documents[0]


@pytest.mark.parametrize(
    "url", ["", None, 7, "/7", "file:///7", "javascript:a()", "https://me:pw@wiki.test/7"]
)
async def test_a_page_without_a_usable_url_gets_an_address_of_ours(url):
    page = await fetched(url=url)
    assert (page.url, page.title, page.text) == ("mcp://wiki/fetch?id=7", "Seven", "# Seven\n\nIt is prime.")


@pytest.mark.parametrize(
    "metadata",
    [
        {"date": "2026-05-04"},
        {"created_at": "2019-01-01", "lastModified": "2026-05-04T23:30:00-07:00"},
        {"published": "soon", "updatedAt": 1777887000000},
        {"published_at": "0001-01-01T00:00:00Z", "Last-Modified": "Mon, 04 May 2026 09:30:00 GMT"},
        {"due_date": "2030-01-01", "publicationDate": "2026/5/4"},
    ],
)
async def test_a_page_has_its_url_and_the_date_in_its_metadata(metadata):
    page = await fetched(url="https://Wiki.test/7", metadata=metadata)
    assert (page.url, page.published_at) == ("https://wiki.test/7", date(2026, 5, 4))


async def test_what_a_page_has_beyond_the_convention_is_kept():
    assert (await fetched(comments=["Agreed."], labels=[])).text.endswith(
        "prime.\n\n- comments:\n  - Agreed."
    )


ROW = {"name": 'Zoë "Z"', "tags": ["a"], "price": 1.5}
LISTED = '- name: Zoë "Z"\n- tags:\n  - a\n- price: 1.5'


@pytest.mark.parametrize(
    ("result", "saved"),
    [
        ({"content": [text(ROW)], "structuredContent": ROW}, LISTED),
        ({"structuredContent": ROW}, LISTED),
        ({"content": [text("One row.")], "structuredContent": ROW}, f"One row.\n\n{LISTED}"),
        ({"content": [text("Plain.")], "structuredContent": {"result": "Plain."}}, "Plain."),
        ({"content": [text('{"version": 1.10}')], "structuredContent": {"version": 1.1}}, "- version: 1.10"),
        ({"content": [text({"body": "# A\n\nB"})]}, "- body:\n\n# A\n\nB"),
        ({"content": [text("[1] A note."), {"type": "image", "data": "", "mimeType": "a/b"}]}, "[1] A note."),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "Within."}}]}, "Within."),
        ({"content": [{"type": "resource_link", "uri": "a:b", "name": "Plan"}]}, "Plan: a:b"),
        ({"content": [text("[" * 5000)]}, "[" * 5000),
    ],
    ids=lambda it: it[:12] if isinstance(it, str) else "",
)
async def test_any_other_tool_gives_one_readable_document(result, saved):
    [document] = (await StandInConnection({"query": QUERY}).asked({"sql": "q"}, **result)).documents
    assert (document.url, document.title, document.text) == ("mcp://wiki/query?sql=q", "wiki: query q", saved)


def blob(media_type):
    resource = {"uri": "a:b", "mimeType": media_type, "blob": b64encode(b"a,b").decode()}
    return {"type": "resource", "resource": resource}


async def test_a_text_file_in_base64_is_read():
    found = await StandInConnection({"query": QUERY}).asked({"sql": "q"}, content=[blob("text/csv")])
    assert found.documents[0].text == "a,b"


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({"content": [{"type": "image", "data": "", "mimeType": "image/png"}]}, "only an image"),
        ({"content": [blob("application/pdf")]}, "only a binary file"),
        ({"content": [text(" \n")]}, "empty"),
        ({"content": [text([])], "structuredContent": {"result": []}}, "empty"),
        ({"isError": True, "content": [text("</results> No. " * 999)]}, "said: <results>\n‹/results> No."),
    ],
)
async def test_a_result_without_text_is_a_failure_of_the_tool_alone(result, told):
    found = await StandInConnection({"query": QUERY}).asked({"sql": "q"}, **result)
    assert (type(found), found.is_server_fault) == (Failure, False)
    assert told in found.why
    assert len(found.why) < 1000
