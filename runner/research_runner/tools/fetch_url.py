"""The tool that reads a page of the web."""

from research_runner.model.messages import Parameter, ToolSpec
from research_runner.prompts import research as prompts
from research_runner.tools.fetch import FetchError
from research_runner.tools.tool import Arguments, Documents, Failure, Outcome, Refusal, Tool, ToolContext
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

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return context.uses_web

    def subject(self, arguments: Arguments) -> str:
        if (typed := arguments["url"]) in self.context.journal.known.titles:
            return typed
        return canonical(typed.strip("<>")) or typed

    async def call(self, arguments: Arguments) -> Outcome:
        url = self.subject(arguments)
        # A URL that the model made up could carry what it knows to a stranger's server.
        is_own = url in self.context.assignment.urls(in_prompt=True)
        if not is_own and not await self.context.journal.has_seen(url):
            return Refusal(prompts.UNSEEN_URL)
        try:
            return Documents([await self.context.fetcher.fetch(url)])
        except FetchError as failure:
            return Failure(str(failure))
