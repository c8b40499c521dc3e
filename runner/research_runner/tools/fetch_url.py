"""The tool that reads a page of the web."""

from research_runner.model.messages import Parameter, ToolSpec
from research_runner.prompts import research as prompts
from research_runner.tools.fetch import FetchError
from research_runner.tools.tool import Arguments, Documents, Failure, Outcome, Refusal, Tool
from research_runner.tools.urls import canonical


class FetchUrl(Tool):
    spec = ToolSpec(
        "fetch_url",
        "Read a page. Call it again for more of a long one.",
        {
            "url": Parameter("A URL from a search result or a page", longest=2000),
            "focus": Parameter("Optional: headings or words to look for", required=False, longest=300),
        },
    )
    role = "read"

    def subject(self, arguments: Arguments) -> str:
        return canonical(arguments["url"].strip("<>")) or arguments["url"]

    async def call(self, arguments: Arguments) -> Outcome:
        url = self.subject(arguments)
        # A URL that the model made up could carry what it knows to a stranger's server.
        if url not in self.context.assignment.urls(in_prompt=True) and not await self.context.has_seen(url):
            return Refusal(prompts.UNSEEN_URL)
        try:
            return Documents([await self.context.fetcher.fetch(url)])
        except FetchError as failure:
            return Failure(str(failure))

    async def aclose(self) -> None:
        await self.context.fetcher.aclose()
