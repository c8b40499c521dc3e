"""Search through Tavily's API."""

import re

import httpx2

from research_runner.tools.search import api
from research_runner.tools.search.base import MAX_RESULTS, MaxAge, SearchRefused, SearchResult, results_from
from research_runner.tools.urls import DomainRules

DEFAULT_URL = "https://api.tavily.com"

_SET_KEY = "put a valid key in the Secret named by search.apiKeySecret (SEARCH_API_KEY without a cluster)"
_REFUSALS = {
    401: _SET_KEY,
    403: _SET_KEY,
    432: "the plan's usage limit is reached; raise it, or choose another search.provider",
    433: "the pay-as-you-go limit is reached; raise it, or choose another search.provider",
}


class Tavily:
    def __init__(
        self, *, url: str | None, api_key: str | None, domains: DomainRules, max_age: MaxAge | None
    ) -> None:
        # A Secret made from a file often ends in a newline.
        self._key = (api_key or "").strip()
        if not re.fullmatch("[!-~]+", self._key):
            raise SearchRefused(f"Tavily needs an API key: {_SET_KEY}")
        self._endpoint = api.endpoint(url or DEFAULT_URL)
        options = {
            "max_results": MAX_RESULTS,
            "time_range": max_age,
            "include_domains": domains.include,
            "exclude_domains": domains.exclude,
        }
        self._options = {name: value for name, value in options.items() if value}

    async def ask(self, query: str) -> list[SearchResult]:
        request = httpx2.Request(
            "POST",
            self._endpoint,
            headers={"Authorization": f"Bearer {self._key}"},
            json={"query": query, **self._options},
        )
        reply = await api.call("Tavily", request, refusals=_REFUSALS)
        return results_from(reply["results"], url="url", snippet="content")
