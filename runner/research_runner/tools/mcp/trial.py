"""What `doctor --probe` finds of one server. It lists the tools, and calls none."""

from contextlib import aclosing

from research_core.api.budget import seconds
from research_core.api.launch import PROBE_SECONDS
from research_core.api.profile import McpServer
from research_core.api.status import Check
from research_core.text import one_line
from research_runner.tools.mcp.connection import Connection
from research_runner.tools.mcp.errors import Cause, ServerFault

_REMEDIES: dict[Cause, str] = {
    "unreachable": "Check {path}.url, networkPolicy, and any proxy or CA in the profile's pod.env.",
    "token": "Check {path}.tokenSecret, and the token in that Secret.",
    "endpoint": "Set {path}.url to the server's Streamable HTTP endpoint, which mostly ends in /mcp.",
    "busy": "Check the health and the rate limits of the server at {path}.url.",
    "slow": "Check the server at {path}.url, or raise {path}.timeout.",
    "oversized": "Have the server at {path}.url offer fewer or shorter tools.",
    "malformed": "Check that {path}.url is an MCP server, and read that server's log.",
    "tools": "Correct {path}.tools, or give the token the right to use them.",
}


async def try_server(name: str, settings: McpServer) -> Check:
    path = f"mcp.{name}"
    if seconds(settings.timeout) >= PROBE_SECONDS:
        settings = settings.model_copy(update={"timeout": f"{PROBE_SECONDS - 5}s"})
    async with aclosing(Connection(name, settings)) as connection:
        try:
            tools = await connection.tools()
            if lacking := connection.lacking(tools):
                raise ServerFault("tools", f"{lacking} It has {', '.join(connection.seen) or 'none'}.")
        except ServerFault as fault:
            said = f" It said: {one_line(fault.said, 200)}" if fault.said else ""
            remedy = _REMEDIES[fault.cause].format(path=f"the profile's {path}")
            return Check(name=path, result="failed", detail=fault.why + said, remedy=remedy)
    return Check(name=path, result="ok", detail=f"{name} offers {', '.join(it.name for it in tools)}.")
