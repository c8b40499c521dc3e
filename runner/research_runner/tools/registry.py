"""The tools that the model is offered."""

from research_runner.model.messages import ToolSpec
from research_runner.tools import fetch_url, web_search, write_report
from research_runner.tools.tool import Role, Tool, ToolContext

TOOLS: list[type[Tool]] = [
    web_search.WebSearch,
    fetch_url.FetchUrl,
    write_report.WriteReport,
]


class Toolbox:
    """One run's tools."""

    def __init__(self, context: ToolContext) -> None:
        self._tools = {tool.spec.name: tool for tool in (make(context) for make in TOOLS)}

    async def aclose(self) -> None:
        for tool in self._tools.values():
            await tool.aclose()

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def specs(self, *roles: Role) -> list[ToolSpec]:
        """Of the tools with these roles; of all, if none is given."""
        return [tool.spec for tool in self._tools.values() if not roles or tool.role in roles]
