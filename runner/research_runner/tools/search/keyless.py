"""Search without a key, by scraping public engines with ddgs."""

import asyncio

from ddgs import DDGS
from ddgs.exceptions import DDGSException

from research_runner.tools.search.base import MaxAge, SearchOutage, SearchResult, results_from, with_sites
from research_runner.tools.urls import DomainRules

CONTROL_QUERY = "weather forecast"
# ddgs asks these through their own APIs, which go on answering while the search engines block it.
_NOT_ENCYCLOPEDIAS = DomainRules(exclude=("wikipedia.org", "grokipedia.com"))
_ADVICE = "searxng or tavily is more dependable as the profile's search.provider"


class Ddgs:
    def __init__(self, *, domains: DomainRules, max_age: MaxAge | None) -> None:
        self._domains = domains
        self._time_limit = max_age[0] if max_age else None

    async def ask(self, query: str) -> list[SearchResult]:
        results = await asyncio.to_thread(_scrape, with_sites(query, self._domains), self._time_limit)
        if not results:
            # Being blocked looks like finding nothing, until a query that cannot fail does so too.
            control = await asyncio.to_thread(_scrape, CONTROL_QUERY, None)
            if not any(_NOT_ENCYCLOPEDIAS.allows(result.url) for result in control):
                raise SearchOutage(f"The search engines are blocking ddgs; {_ADVICE}")
        return results


def _scrape(query: str, time_limit: str | None) -> list[SearchResult]:
    try:
        entries = DDGS().text(query, timelimit=time_limit)
    except Exception as error:  # its HTTP library's errors come through unwrapped too
        if isinstance(error, DDGSException) and str(error).startswith("No results"):
            return []
        raise SearchOutage(f"ddgs could not reach the search engines; {_ADVICE}") from error
    return results_from(entries, url="href", snippet="body")
