"""The tool by which a researcher says that it is done."""

from research_runner.model.messages import ToolSpec
from research_runner.tools.tool import Arguments, Finish, Outcome, Tool


class WriteReport(Tool):
    spec = ToolSpec("write_report", "End the research, once the pages read answer the question.")
    role = "finish"

    async def call(self, arguments: Arguments) -> Outcome:
        return Finish()
