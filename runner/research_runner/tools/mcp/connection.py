"""A run's connection to one MCP server. It connects on first use, and again after a failure."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from mcp import Client
from mcp.types import CallToolResult, Tool

from research_core.api.budget import seconds
from research_core.api.profile import McpServer
from research_core.text import one_line
from research_runner import keys
from research_runner.journal.entries import Listed, ListedTool
from research_runner.tools.mcp import http, schemas
from research_runner.tools.mcp.diagnosis import diagnose
from research_runner.tools.mcp.errors import ServerFault, SessionLost, ToolError
from research_runner.tools.mcp.session import Session
from research_runner.tools.untrusted import line

T = TypeVar("T")

_MOST_AT_ONCE = 4  # each may hold a whole reply in memory
_MOST_PAGES, _MOST_SEEN = 200, 30
_LONGEST_DESCRIPTION = 2000


class Connection:
    def __init__(self, name: str, settings: McpServer) -> None:
        self.name, self.settings = name, settings
        keys.server_token(name, settings.url)  # hidden from now on, even if no call is ever made
        self.seen: list[str] = []
        """The first names in the server's last list, for an admin who has misspelt one."""
        self._session: Session | None = None
        """The session that new calls use. An earlier one stays open until its calls have ended."""
        self._open: set[Session] = set()
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)

    async def listing(self) -> Listed:
        try:
            tools = await self.tools()
        except ServerFault as fault:
            return Listed(server=self.name, error=fault.why)
        return Listed(server=self.name, tools=tools, error=self.lacking(tools))

    async def tools(self) -> list[ListedTool]:
        """The tools that the profile lists and the server has, in the profile's order."""
        try:
            return await self._ask(self._list)
        except ToolError as error:
            raise ServerFault("tools", "The server would not list its tools.", error.said) from None

    def lacking(self, tools: list[ListedTool]) -> str:
        found = {tool.name for tool in tools}
        names = [name for name in dict.fromkeys(self.settings.tools) if name not in found]
        return one_line(f"The server has no tool named {', '.join(names)}.") if names else ""

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """Raises ServerFault or ToolError."""
        if tool not in self.settings.tools:
            raise ValueError(f"the profile does not list {tool}")
        return await self._ask(lambda client: client.call_tool(tool, arguments))

    async def aclose(self) -> None:
        self._session = None
        for session in self._open:
            session.close()
        if self._open:
            await asyncio.wait([session.task for session in self._open])

    async def _list(self, client: Client) -> list[ListedTool]:
        wanted, cursors = dict.fromkeys(self.settings.tools), list[str | None]([None])
        found: dict[str, Tool] = {}
        self.seen = []
        while len(found) < len(wanted):
            if len(cursors) > _MOST_PAGES:
                raise ServerFault("oversized", f"The server's list of tools passed {_MOST_PAGES} pages.")
            page = await client.list_tools(cursor=cursors[-1])
            found |= {it.name: it for it in page.tools if it.name in wanted}
            self.seen += [line(it.name, 64) for it in page.tools[: _MOST_SEEN - len(self.seen)]]
            if not page.next_cursor or page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        return [_listed(found[name]) for name in wanted if name in found]

    async def _ask(self, request: Callable[[Client], Awaitable[T]]) -> T:
        async with self._slots:
            deadline = asyncio.get_running_loop().time() + seconds(self.settings.timeout)
            try:
                return await self._attempt(request, deadline)
            except SessionLost:
                pass
            return await self._attempt(request, deadline)

    async def _attempt(self, request: Callable[[Client], Awaitable[T]], deadline: float) -> T:
        session, transfer = self._current(), http.Transfer()
        session.users += 1
        earlier = http.current.set(transfer)
        try:
            async with asyncio.timeout_at(deadline) as timeout:
                return await request(await session.client())
        except Exception as error:
            slow = ServerFault("slow", f"The server timed out: no reply came in {self.settings.timeout}.")
            found = slow if timeout.expired() else diagnose(error, transfer)
            if self._session is session and _spoils_the_session(found):
                self._session = None
        finally:
            http.current.reset(earlier)
            session.users -= 1
            if session is not self._session and not session.users:
                session.close()
        raise found

    def _current(self) -> Session:
        if self._session is None or self._session.task.done():
            self._session = session = Session(self.name, self.settings.url)
            self._open.add(session)
            session.task.add_done_callback(lambda _: self._open.discard(session))
        return self._session


def _spoils_the_session(error: ServerFault | ToolError) -> bool:
    """Whether the next call needs a new session.

    A busy server does not, as a handshake would add to its load; nor does one whose reply was too large.
    """
    if isinstance(error, ToolError):
        return False
    return isinstance(error, SessionLost) or error.cause not in ("busy", "oversized")


def _listed(tool: Tool) -> ListedTool:
    return ListedTool(
        name=tool.name,
        description=line(tool.description or tool.title or "", _LONGEST_DESCRIPTION),
        input_schema=json.dumps(schemas.plain(tool.input_schema), ensure_ascii=False),
    )
