"""The tool by which a researcher says that it is done."""

from research_runner.model.messages import Parameter, ToolSpec
from research_runner.tools.tool import Arguments, Finish, Outcome, Tool

LONGEST_NOTES = 20_000


class WriteReport(Tool):
    spec = ToolSpec(
        "write_report",
        "End the research, once the pages read answer the question.",
        {
            "notes": Parameter(
                "Findings for the writer", required=False, longest=LONGEST_NOTES, multiline=True
            )
        },
    )
    role = "finish"

    async def call(self, arguments: Arguments) -> Outcome:
        return Finish(arguments.get("notes", ""))
