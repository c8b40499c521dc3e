"""Search through a SearXNG instance."""

import re

import httpx

from research_runner.tools.search import api
from research_runner.tools.search.base import MaxAge, SearchOutage, SearchResult, results_from, with_sites
from research_runner.tools.urls import DomainRules

# These would choose engines, a language or a timeout; `!!` would redirect to another site.
_OPERATORS = re.compile(r"(?<!\S)[!:<]+")
_REFUSALS = {
    401: "put the login in the profile's search.url, or let the runner in without one",
    403: "JSON output is off; add json to search.formats in its settings.yml",
}


class SearXNG:
    def __init__(self, *, url: str | None, domains: DomainRules, max_age: MaxAge | None) -> None:
        self._endpoint = api.endpoint(url or "")
        self._domains = domains
        self._max_age = max_age

    async def ask(self, query: str) -> list[SearchResult]:
        words = _OPERATORS.sub("", query).strip()
        if not words:
            return []
        parameters = {"q": with_sites(words, self._domains), "format": "json"}
        if self._max_age:
            parameters["time_range"] = self._max_age
        url = self._endpoint.copy_merge_params(parameters)
        request = httpx.Request("GET", url)
        if url.userinfo:
            request = next(httpx.BasicAuth(url.username, url.password).auth_flow(request))
        reply = await api.call("SearXNG", request, refusals=_REFUSALS)
        if not reply["results"] and reply.get("unresponsive_engines"):
            raise SearchOutage("SearXNG's engines are not responding")
        return results_from(reply["results"], url="url", snippet="content")
