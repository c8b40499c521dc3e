"""npm's mcp-searxng, which is built on the TypeScript SDK and does not follow the convention."""

import socket

import pytest

from research_core.api.profile import McpServer
from research_runner.tools.mcp.trial import try_server
from tests.support.mcp_server import TOKEN
from tests.support.model import Reply
from tests.support.processes import Process, eventually, free_port
from tests.support.tools import TOOLS, MissingToolError

pytestmark = pytest.mark.slow

SEARCH, READ = "searxng_web_search", "web_url_read"


@pytest.fixture(params=["false", "true"], ids=["sessions", "stateless"])
def server(request, web, tmp_path):
    program = TOOLS / "mcp-searxng/node_modules/mcp-searxng/dist/cli.js"
    if not program.exists():
        raise MissingToolError("mcp-searxng is not installed: run `hack/tools/install mcp`")
    port = free_port()
    env = {
        "SEARXNG_URL": web.url,
        "MCP_HTTP_HOST": "127.0.0.1",
        "MCP_HTTP_PORT": str(port),
        "MCP_HTTP_STATELESS": request.param,
        "MCP_HTTP_HARDEN": "true",
        "MCP_HTTP_AUTH_TOKEN": TOKEN,
        "MCP_HTTP_ALLOWED_ORIGINS": "http://127.0.0.1",
        "MCP_HTTP_ALLOW_PRIVATE_URLS": "true",  # the stand-in web is on loopback
    }

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with Process([TOOLS / "nodejs/bin/node", program], tmp_path / "server.log", env=env):
        eventually(listens)
        yield {"url": f"http://127.0.0.1:{port}/mcp", "tools": [SEARCH, READ]}


def test_a_task_cites_what_its_tools_return(local, server):
    turns = [
        (f"searx__{SEARCH}", {"query": "PgBouncer", "pageno": "1"}),
        (f"searx__{READ}", {"url": f"{local.web.url}/missing"}),
        (f"searx__{READ}", {"url": f"{local.web.url}/pgbouncer", "startChar": 0, "readHeadings": False}),
        ("write_report", {}),
    ]
    local.model.before = lambda call: Reply.calls(turns.pop(0)) if call.kind == "research" else None
    local.profile["mcp"] = {"searx": server}
    local.spec["sources"] = {"use": ["searx"]}
    local.env["MCP_TOKEN_SEARX"] = TOKEN
    done = local.run_here()
    addresses = [source["url"].partition("?")[0] for source in done.evidence["sources"]]
    assert addresses == [f"mcp://searx/{SEARCH}", f"mcp://searx/{READ}"]
    assert "port 6432" in done.report
    assert {claim["verdict"] for claim in done.evidence["claims"]} == {"supported"}
    assert (local.web.targets("search"), done.status.get("warnings", [])) == (["PgBouncer"], [])
    assert "The tool failed" in local.model.calls[2].text
    assert len(local.model.calls[0].body["tools"]) == 3


async def test_a_probe_tells_a_right_token_from_a_wrong_one(server, monkeypatch):
    monkeypatch.setenv("MCP_TOKEN_SEARX", TOKEN)
    assert (await try_server("searx", McpServer(**server))).result == "ok"
    monkeypatch.setenv("MCP_TOKEN_SEARX", "wrong-1234567")
    assert "mcp.searx.tokenSecret" in (await try_server("searx", McpServer(**server))).remedy
