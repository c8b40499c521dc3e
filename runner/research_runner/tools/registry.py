"""The tools that the model is offered."""

from typing import TYPE_CHECKING

from research_runner.journal.entries import Listed
from research_runner.model.messages import ToolSpec
from research_runner.tools import fetch_url, files, web_search, write_report
from research_runner.tools.tool import Role, Tool, ToolContext

if TYPE_CHECKING:
    from research_runner.tools.mcp.connection import Connection

TOOLS: list[type[Tool]] = [
    web_search.WebSearch,
    fetch_url.FetchUrl,
    files.SearchFiles,
    files.ReadFile,
    write_report.WriteReport,
]


class Toolbox:
    """One run's tools: those of TOOLS that it has a use for, and those of its MCP servers.

    Which they are follows from the journal, and is settled once the run has begun.
    """

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._own: dict[type[Tool], Tool] = {}
        self._connections: dict[str, Connection] = {}
        self._remote: dict[str, tuple[Listed, list[Tool]]] = {}
        self.saved: Tool = files.ReadFile(context)
        """The tool that rereads saved pages and files, and never the web."""
        self._offered()  # a tool that is set up wrongly fails the run before anything is spent

    async def aclose(self) -> None:
        for tool in self._own.values():
            await tool.aclose()
        for connection in self._connections.values():
            await connection.aclose()
        await self._context.fetcher.aclose()

    def get(self, name: str) -> Tool | None:
        return next((tool for tool in self._offered() if tool.spec.name == name), None)

    def specs(self, *roles: Role) -> list[ToolSpec]:
        """The specs of the tools with these roles, or of all tools if no role is given."""
        return [tool.spec for tool in self._offered() if not roles or tool.role in roles]

    async def listing(self, server: str) -> Listed:
        return await self._connection(server).listing()

    def _offered(self) -> list[Tool]:
        context = self._context
        kinds = [kind for kind in TOOLS if kind.is_offered(context)]
        self._own |= {kind: kind(context) for kind in kinds if kind not in self._own}
        remote = [tool for server in context.assignment.sources.servers for tool in self._tools_of(server)]
        return [*remote, *(self._own[kind] for kind in kinds)]

    def _tools_of(self, server: str) -> list[Tool]:
        if (listed := self._context.journal.known.library.listings.get(server)) is None:
            return []
        if server not in self._remote or self._remote[server][0] is not listed:
            from research_runner.tools.mcp.tools import tools_of

            self._remote[server] = listed, tools_of(self._context, self._connection(server), listed)
        return self._remote[server][1]

    def _connection(self, server: str) -> "Connection":
        # The SDK takes a second to import, which a task without a server should not pay.
        from research_runner.tools.mcp.connection import Connection

        if server not in self._connections:
            self._connections[server] = Connection(server, self._context.profile.mcp[server])
        return self._connections[server]
