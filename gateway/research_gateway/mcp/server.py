"""The tools, on the MCP SDK.

This is the SDK's low-level server. Its high-level one passes over arguments that it does not know, so a
mistyped budget would start a run without one.
"""

import asyncio
import json
import logging
import re
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from research_core.api.structural import structural_schema
from research_core.text import clean_json, one_line
from research_gateway import problems
from research_gateway.mcp import arguments
from research_gateway.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from research_gateway.problems import Problem

log = logging.getLogger(__name__)

_CALL_SECONDS = 45  # most clients give up after 60
# A model reads these, and a person sees nothing: tag characters, and variation selectors after the first.
_SELECTOR = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_TAGS = re.compile("[\U000e0000-\U000e007f]+")
_MORE_SELECTORS = re.compile(f"(?<={_SELECTOR}){_SELECTOR}+")


def _describe(tool: Tool[Any]) -> types.Tool:
    # A structural schema has no $ref and no unions, which some models' APIs refuse.
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=structural_schema(tool.takes) | {"additionalProperties": False},
        output_schema=structural_schema(tool.gives),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.starts_a_run,
            destructive_hint=False,
            idempotent_hint=True,
            open_world_hint=tool.starts_a_run,
        ),
    )


_DESCRIBED = [_describe(tool) for tool in TOOLS.values()]


async def _list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_DESCRIBED)


async def _call_tool(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    if (tool := TOOLS.get(call.name)) is None:
        message = f"there is no tool {one_line(call.name, 80)}; there are {', '.join(TOOLS)}"
        raise MCPError(types.INVALID_PARAMS, message)
    assert context.request is not None
    try:
        given = arguments.read(tool.takes, call.arguments or {})
        async with asyncio.timeout(_CALL_SECONDS):
            result = clean_json((await tool.run(context.request.state.caller, given)).wire())
    except TimeoutError:
        return _failure(tool, Problem(504, "the cluster did not answer in time; it is safe to call again"))
    except Exception as error:
        problem = problems.of(error)
        if problem.status == 500:
            log.exception("%s crashed", tool.name)
        return _failure(tool, problem)
    # Also as text, for clients from before structured content.
    text = _visible(json.dumps(result, ensure_ascii=False, separators=(",", ":")))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=json.loads(text))


def _failure(tool: Tool[Any], problem: Problem) -> types.CallToolResult:
    log.info("%s failed with %d", tool.name, problem.status)  # the request's own line will say 200
    return types.CallToolResult(content=[types.TextContent(text=_visible(str(problem)))], is_error=True)


def _visible(text: str) -> str:
    return _MORE_SELECTORS.sub("", _TAGS.sub("", text))


_SERVER: Server[Any] = Server(
    "research-operator",
    version=version("research-operator"),
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer one POST, whose `state.caller` is set. Each has its own manager, so no state is left over."""
    manager = StreamableHTTPSessionManager(_SERVER, stateless=True, json_response=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
