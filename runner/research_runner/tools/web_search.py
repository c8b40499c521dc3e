"""The tool that searches the web."""

from research_core.api.reasons import Reason
from research_runner import keys
from research_runner.errors import RunFailed
from research_runner.journal.entries import Hit
from research_runner.model.messages import Parameter, ToolSpec
from research_runner.tools.search import SearchOutage, SearchRefused, create_search
from research_runner.tools.search.pacing import Pacer
from research_runner.tools.tool import Arguments, Failure, Hits, Outcome, Tool, ToolContext


class WebSearch(Tool):
    spec = ToolSpec("web_search", "Search the web.", {"query": Parameter("A few keywords")})
    role = "search"

    def __init__(self, context: ToolContext) -> None:
        super().__init__(context)
        settings = context.profile.search
        interval = 1 / settings.requests_per_second if settings.requests_per_second else 0
        self._pacer = Pacer(context.learned.about(settings).get("interval", interval))
        keys.hide_login(settings.url)
        try:
            self._search = create_search(
                provider=settings.provider,
                url=settings.url,
                api_key=keys.key("search"),
                domains=context.assignment.domains,
                max_age=context.assignment.sources.max_age,
                pacer=self._pacer,
            )
        except SearchRefused as refusal:
            raise RunFailed(Reason.SEARCH_REFUSED, str(refusal)) from None

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return context.uses_web

    def subject(self, arguments: Arguments) -> str:
        return arguments["query"]

    async def call(self, arguments: Arguments) -> Outcome:
        try:
            found = await self._search.search(arguments["query"])
        except SearchOutage as outage:
            return Failure(str(outage))
        except SearchRefused as refusal:
            raise RunFailed(Reason.SEARCH_REFUSED, str(refusal)) from None
        if self._pacer.interval:
            await self.context.learned.save(self.context.profile.search, {"interval": self._pacer.interval})
        return Hits([Hit(**vars(result)) for result in found])
