"""Search through a SearXNG instance."""

import re
from functools import partial
from typing import Any

import httpx2

from research_core.redaction import redact
from research_core.text import one_line
from research_runner.tools.net.body import read_at_most
from research_runner.tools.search import api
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

# These would choose engines, a language or a timeout; `!!` would redirect to another site.
_OPERATORS = re.compile(r"(?<!\S)[!:<]+")
_REFUSALS = {
    401: "put the login in the profile's search.url, or let the runner in without one",
    403: "JSON output is off; add json to search.formats in its settings.yml",
}
_LIMITER_PAGES = (b"Too Many Requests", b"IP is on BLOCKLIST")


class SearXNG:
    def __init__(self, *, url: str | None, domains: DomainRules, max_age: MaxAge | None) -> None:
        self._endpoint = api.endpoint(url or "")
        self._domains = domains
        self._max_age = max_age

    async def ask(self, query: str) -> Answer:
        words = _OPERATORS.sub("", query).strip()
        if not words:
            return []
        reply = await self._request(with_sites(words, self._domains))
        # One engine may be listed for weeks while it is suspended, and the others work.
        if not reply["results"] and (failed := _unresponsive(reply)):
            return Inconclusive(partial(self._check_engines, failed))
        return _results(reply["results"])

    async def _check_engines(self, failed: list[str]) -> Answer:
        """Return no results if a control query shows that an engine works, and else raise SearchOutage."""
        control = await self._request(CONTROL_QUERY)
        if engines_work(_results([it for it in control["results"] if not _is_only_from(failed, it)])):
            return []
        raise SearchOutage(
            f"SearXNG's engines are not responding ({one_line(redact(', '.join(failed)), 80)}); "
            "enable others under engines in its settings.yml, or shorten search.suspended_times there"
        )

    async def _request(self, query: str) -> dict[str, Any]:
        parameters = {"q": query, "format": "json"}
        if self._max_age:
            parameters["time_range"] = self._max_age
        url = self._endpoint.copy_merge_params(parameters)
        request = httpx2.Request("GET", url)
        if url.userinfo:
            request = next(httpx2.BasicAuth(url.username, url.password).auth_flow(request))
        return await api.call("SearXNG", request, refusals=_REFUSALS, explain_429=_explain_429)


async def _explain_429(response: httpx2.Response) -> str:
    """The advice for a 429. Raises SearchRefused for SearXNG's limiter, which blocks programs at any pace."""
    is_html = response.headers.get("Content-Type", "").startswith("text/html")
    may_be_limiter = is_html and "Retry-After" not in response.headers
    if may_be_limiter and (await read_at_most(response, 100)).startswith(_LIMITER_PAGES):
        raise SearchRefused(
            "SearXNG answered HTTP 429: its limiter blocks programs; set server.limiter and "
            "server.public_instance to false in its settings.yml, or add the runners' addresses to "
            "botdetection.ip_lists.pass_ip in its limiter.toml"
        )
    return f"{api.SLOW_DOWN}, or if no search passes, set server.limiter to false in its settings.yml"


def _results(entries: list[Any]) -> list[SearchResult]:
    return results_from(entries, url="url", snippet="content")


def _unresponsive(reply: dict[str, Any]) -> list[str]:
    """The engines' names. The reason beside each is in the instance's language, so it is not read."""
    listed = reply.get("unresponsive_engines")
    entries = listed if isinstance(listed, list) else []
    return [str(entry[0] if entry and isinstance(entry, list) else entry) for entry in entries]


def _is_only_from(engines: list[str], result: Any) -> bool:
    match result:
        case {"engines": [_, *_] as found_by}:
            return all(engine in engines for engine in found_by)
    return False
