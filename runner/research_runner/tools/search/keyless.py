"""Search without a key, by scraping public engines with ddgs."""

import asyncio
import random
from functools import partial

from ddgs import DDGS
from ddgs.engines import ENGINES
from ddgs.exceptions import DDGSException

from research_runner.tools.search.base import (
    Answer,
    Inconclusive,
    MaxAge,
    SearchOutage,
    SearchRefused,
    SearchResult,
    results_from,
    with_sites,
)
from research_runner.tools.search.control import CONTROL_QUERY, engines_work
from research_runner.tools.urls import DomainRules

# The ranges that each engine applies, by ddgs's letters. The others ignore a range and give old pages.
_TIME_LIMITS = dict.fromkeys(("bing", "brave", "duckduckgo", "google", "startpage"), "dwmy") | {
    "yahoo": "dwm"
}
_ADVICE = "searxng or tavily is more dependable as the profile's search.provider"


class Ddgs:
    def __init__(self, *, domains: DomainRules, max_age: MaxAge | None) -> None:
        self._domains = domains
        self._time_limit = max_age[0] if max_age else None
        self._engines = _engines_that_apply(max_age) if max_age else ["auto"]

    async def ask(self, query: str) -> Answer:
        query = with_sites(query, self._domains)
        try:
            return await self._scrape(query) or Inconclusive(self._check_engines)
        except SearchOutage:
            # ddgs raises one engine's error even if the others answered that there is nothing.
            return Inconclusive(partial(self._check_engines, then_ask=query))

    async def _check_engines(self, then_ask: str | None = None) -> Answer:
        if not engines_work(await self._scrape(CONTROL_QUERY)):
            raise SearchOutage(f"The search engines are blocking ddgs; {_ADVICE}")
        return Inconclusive(partial(self._ask_working_engines, then_ask)) if then_ask else []

    async def _ask_working_engines(self, query: str) -> Answer:
        try:
            return await self._scrape(query)
        except SearchOutage:
            return []

    async def _scrape(self, query: str) -> list[SearchResult]:
        # ddgs tries named engines in their order, which would put every search on the first.
        backend = ",".join(random.sample(self._engines, len(self._engines)))
        try:
            entries = await asyncio.to_thread(DDGS().text, query, timelimit=self._time_limit, backend=backend)
        except Exception as error:  # its HTTP library's errors come through unwrapped too
            if isinstance(error, DDGSException) and str(error).startswith("No results"):
                return []
            raise SearchOutage(f"ddgs could not reach the search engines; {_ADVICE}") from error
        return results_from(entries, url="href", snippet="body")


def _engines_that_apply(max_age: MaxAge) -> list[str]:
    # Each release of ddgs switches some engines off. Given none that it has, it would use them all.
    if engines := [name for name in ENGINES["text"] if max_age[0] in _TIME_LIMITS.get(name, "")]:
        return engines
    raise SearchRefused(
        "No engine of ddgs can apply sources.maxAge: set the profile's search.provider to searxng or tavily"
    )
