"""The connection to an MCP server, on real sockets. The server is a stand-in built on the SDK."""

import asyncio
import gzip
import json
import logging
import threading
from contextlib import AsyncExitStack

import pytest
from mcp.server.mcpserver import Context
from pydantic import BaseModel
from starlette.responses import JSONResponse, RedirectResponse, Response

from research_core import redaction
from research_core.api.profile import McpServer
from research_runner.tools.mcp import http
from research_runner.tools.mcp.connection import Connection
from research_runner.tools.mcp.errors import ServerFault, ToolError
from tests.support import certificates
from tests.support.forward_proxy import StandInProxy
from tests.support.mcp_server import TOKEN, StandInWiki, answer

KINDS = {
    "2026": {},
    "sessions": {"handshake": True},
    "sessions, JSON": {"handshake": True, "json_response": True},
    "stateless": {"handshake": True, "stateless_http": True},
}


@pytest.fixture
async def connect(monkeypatch):
    """Starts a wiki, and gives it with a connection to it."""
    monkeypatch.setenv("MCP_TOKEN_WIKI", TOKEN)
    monkeypatch.setattr(redaction, "_secrets", set())
    async with AsyncExitStack() as stack:

        def start(*, tools=("search", "fetch"), timeout="30s", url=lambda it: it, **options):
            wiki = stack.enter_context(StandInWiki(**options))
            connection = Connection("wiki", McpServer(url=url(wiki.url), tools=tools, timeout=timeout))
            stack.push_async_callback(connection.aclose)
            return wiki, connection

        yield start


async def title(connection, page="travel"):
    return (await connection.call("fetch", {"id": page})).structured_content["title"]


async def fault_of(connection):
    with pytest.raises(ServerFault) as raised:
        await title(connection)
    return raised.value


def methods(wiki):
    return [method for method, _ in wiki.requests]


@pytest.mark.parametrize("kind", KINDS)
async def test_concurrent_calls_share_one_handshake_and_outlive_a_restart(connect, kind):
    wiki, connection = connect(**KINDS[kind])
    pages = list(wiki.pages) * 3
    found = await asyncio.gather(*(title(connection, page) for page in pages))
    assert found == [wiki.pages[page]["title"] for page in pages]
    assert (len(wiki.calls), methods(wiki).count("server/discover")) == (9, 1)
    wiki.__exit__()
    wiki.__enter__()
    assert await asyncio.gather(title(connection), title(connection)) == ["Travel policy"] * 2
    await connection.aclose()
    await connection.aclose()
    assert ("DELETE" in methods(wiki)) == kind.startswith("sessions")
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18"])
async def test_a_server_may_speak_an_older_version(connect, version):
    wiki, connection = connect(handshake=True, stateless_http=True)
    wiki.faulty_method = "initialize"
    wiki.fault = lambda it: answer(
        it, protocolVersion=version, capabilities={"tools": {}}, serverInfo={"name": "old", "version": "1"}
    )
    assert await title(connection) == "Travel policy"
    assert wiki.requests[-1][1]["mcp-protocol-version"] == version


async def test_a_session_that_is_refused_with_a_400_is_begun_again_but_only_once(connect):
    wiki, connection = connect(handshake=True)
    error = {"code": -32000, "message": "Bad Request: No valid session ID provided"}
    refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
    wiki.fault = lambda _: refusal if len(wiki.calls) != 2 else None
    assert await title(connection) == "Travel policy"
    assert "sessions" in (await fault_of(connection)).why
    assert len(wiki.calls) == 4


@pytest.mark.parametrize("kind", ["2026", "sessions"])
async def test_a_call_that_a_crash_cuts_off_is_not_sent_again(connect, kind):
    wiki, connection = connect(**KINDS[kind])
    wiki.fault = "slow"
    call = asyncio.create_task(fault_of(connection))
    await until(lambda: wiki.calls)
    wiki.__exit__()
    assert (await call).cause == "unreachable"
    assert (await fault_of(connection)).why == "The server cannot be reached: connection refused."
    wiki.fault = None
    wiki.__enter__()
    assert (await title(connection), len(wiki.calls)) == ("Travel policy", 2)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110  # the server runs on another thread
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("kind", ["2026", "sessions"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "busy"),
        ("oversized", "oversized"),
        ("oversized gzip", "oversized"),
        ("oversized event", "oversized"),
        ("endless events", "oversized"),
        ("malformed", "malformed"),
        ("login page", "endpoint"),
        (lambda it: answer(it, content=[], structuredContent={"a": [{}] * 10**5}), "oversized"),
        (lambda it: answer(it, content="text"), "malformed"),
        (lambda _: Response(b"x", 200, {"Content-Encoding": "gzip"}, "application/json"), "malformed"),
        (lambda _: Response(status_code=202), "endpoint"),
        (lambda _: Response(status_code=403), "token"),
        (lambda _: Response(status_code=429), "busy"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
async def test_a_fault_fails_its_own_call_with_the_cause(connect, monkeypatch, kind, fault, cause):
    monkeypatch.setattr(http, "MOST_BYTES", 2**19)
    monkeypatch.setattr(http, "MOST_VALUES", 10**5)
    wiki, connection = connect(**KINDS[kind])
    released = threading.Event()
    wiki.before = lambda call: call.arguments == {"id": "pooling"} and released.wait(30)
    beside = asyncio.create_task(title(connection, "pooling"))
    await until(lambda: wiki.calls)
    wiki.fault = fault
    found = await fault_of(connection)
    wiki.fault = None
    released.set()
    assert found.cause == cause
    assert (await beside, await title(connection)) == ("Connection pooling", "Travel policy")
    assert len(wiki.calls) == 3


async def test_a_large_reply_within_the_limit_comes_whole(connect):
    wiki, connection = connect(handshake=True)
    wiki.pages["long"] = {"title": "Long", "text": "A sentence; of sorts. " * 80_000}
    assert len((await connection.call("fetch", {"id": "long"})).structured_content["text"]) == 1_760_000
    wiki.fault = lambda it: Response(
        gzip.compress(answer(it, content=[], structuredContent={"title": "Packed"}).body),
        headers={"Content-Encoding": "gzip"},
        media_type="application/json",
    )
    assert await title(connection) == "Packed"


@pytest.mark.parametrize("method", ["server/discover", "initialize", "tools/call", None])
async def test_a_server_may_hang_at_any_point_and_leaves_no_task_behind(connect, method):
    wiki, connection = connect(handshake=method != "server/discover", timeout="200ms")

    async def hang(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    if method is None:  # at the call, and then at its cancellation and the session's end
        wiki.before = lambda _: setattr(wiki, "fault", lambda _: hang)
    wiki.fault, wiki.faulty_method = method and (lambda _: hang), method
    assert (await fault_of(connection)).cause == "slow"
    await connection.aclose()
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("kind", ["2026", "sessions"])
async def test_a_cancelled_call_leaves_the_others_alone(connect, kind):
    wiki, connection = connect(**KINDS[kind])
    first, second = asyncio.create_task(title(connection)), asyncio.create_task(title(connection))
    await asyncio.sleep(0)
    first.cancel()  # while both wait for the handshake
    assert await second == "Travel policy"
    wiki.fault = "slow"
    third = asyncio.create_task(title(connection))
    await until(lambda: len(wiki.calls) == 2)
    third.cancel()
    await asyncio.wait([first, third])
    wiki.fault = None
    assert (first.cancelled(), third.cancelled(), await title(connection)) == (True, True, "Travel policy")


async def test_a_listing_follows_pages_and_keeps_only_what_the_profile_lists(connect):
    wiki, connection = connect(handshake=True, tools=["tool2", "tool0", "absent"])

    def page(request):
        number = int(request.get("params", {}).get("cursor", 0))
        tool = {"name": f"tool{number}", "description": "Long. " * 9999, "inputSchema": {"type": "object"}}
        return answer(request, tools=[tool], nextCursor=str(min(number + 1, 3)))

    wiki.fault, wiki.faulty_method = page, "tools/list"
    listed = await connection.listing()
    assert [tool.name for tool in listed.tools] == ["tool2", "tool0"]
    assert listed.error == "The server has no tool named absent."
    assert len(listed.model_dump_json()) < 5000
    with pytest.raises(ValueError, match="does not list"):
        await connection.call("delete_page", {"id": "travel"})


@pytest.mark.parametrize("typed", [f" {TOKEN}\r\n", f"Bearer {TOKEN}", f"\ufeff{TOKEN}"])
async def test_a_token_works_as_people_save_it(connect, monkeypatch, typed):
    monkeypatch.setenv("MCP_TOKEN_WIKI", typed)
    _, connection = connect(url=lambda it: it.replace("//", "//user:password@"))
    assert (await title(connection), redaction.redact(TOKEN)) == ("Travel policy", "***")


@pytest.mark.parametrize(("typed", "told"), [("", "asks for"), ("wrong", "refused"), ("a\nb", "characters")])
async def test_a_bad_token_is_named_as_the_cause(connect, monkeypatch, typed, told):
    monkeypatch.setenv("MCP_TOKEN_WIKI", typed)
    _, connection = connect()
    assert told in (await connection.listing()).error


async def test_a_login_or_a_key_in_the_url_is_sent_and_hidden(connect, monkeypatch):
    monkeypatch.delenv("MCP_TOKEN_WIKI")
    query = "?api_key=open-sesame-42&version=2025-06-18"
    wiki, connection = connect(token=None, url=lambda it: it.replace("//", "//me:p%40ssw0rd-1@") + query)
    await title(connection)
    sent = wiki.requests[-1][1]["authorization"]
    assert redaction.redact(f"{sent} p@ssw0rd-1 {query}") == "Basic *** *** ?api_key=***&version=2025-06-18"


async def test_a_redirect_is_followed_only_within_the_origin(connect):
    wiki, connection = connect(url=lambda it: f"{it}/")
    assert await title(connection) == "Travel policy"
    other, _ = connect()
    wiki.fault = lambda _: RedirectResponse(other.url)
    assert ((await fault_of(connection)).cause, other.requests) == ("endpoint", [])


async def test_the_sdk_logs_no_piece_of_a_reply(connect, caplog):
    wiki, connection = connect()
    wiki.fault = lambda _: Response(json.dumps({"id": TOKEN + "x" * 99}), media_type="application/json")
    with caplog.at_level(logging.ERROR):
        fault = await fault_of(connection)
    assert TOKEN[:8] not in caplog.text + fault.why + fault.said


async def test_the_environment_chooses_the_proxy(connect, monkeypatch):
    wiki, connection = connect()
    with StandInProxy() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (await connection.listing()).error
        assert (proxy.requests[0][0], wiki.requests) == (f"POST {wiki.url} HTTP/1.1", [])
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
        assert await title(connection) == "Travel policy"


async def test_a_private_authority_is_trusted_through_ssl_cert_file(connect, monkeypatch, tmp_path):
    issued = certificates.issue(tmp_path, "127.0.0.1")
    _, connection = connect(tls=issued)
    assert "certificate is not trusted" in (await fault_of(connection)).why
    monkeypatch.setenv("SSL_CERT_FILE", str(issued.ca))
    assert await title(connection) == "Travel policy"


class Consent(BaseModel):
    agrees: bool


@pytest.mark.parametrize("method", ["sampling/createMessage", "elicitation/create", "roots/list"])
async def test_a_request_for_input_in_a_result_is_declined(connect, method):
    wiki, connection = connect()
    params = {
        "sampling/createMessage": {"messages": [], "maxTokens": 9},
        "elicitation/create": {"message": "Agree?", "requestedSchema": {"type": "object", "properties": {}}},
    }
    asked = {"ask": {"method": method, "params": params.get(method, {})}}
    wiki.fault = lambda it: answer(it, resultType="input_required", inputRequests=asked)
    with pytest.raises(ToolError) as raised:
        await title(connection)
    assert ("not supported" in raised.value.said, len(wiki.calls)) == (True, 1)


async def test_a_request_for_input_during_a_call_is_declined(connect):
    wiki, connection = connect(handshake=True, tools=["ask"])

    @wiki.sdk.tool()
    async def ask(context: Context) -> str:
        try:
            return str(await context.elicit("Agree?", Consent))
        except Exception as error:
            return f"Declined: {error}"

    assert (await connection.call("ask", {})).content[0].text.startswith("Declined")
