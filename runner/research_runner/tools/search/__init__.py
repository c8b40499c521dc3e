"""Web search: SearXNG, Tavily and ddgs behind one interface."""

from typing import Literal

from research_runner.tools.search.base import (
    MaxAge,
    ProviderSearch,
    Search,
    SearchOutage,
    SearchRefused,
    SearchResult,
)
from research_runner.tools.search.pacing import Pacer
from research_runner.tools.search.searxng import SearXNG
from research_runner.tools.search.tavily import Tavily
from research_runner.tools.urls import DomainRules

__all__ = ["Search", "SearchOutage", "SearchRefused", "SearchResult", "create_search"]


def create_search(
    *,
    provider: Literal["searxng", "tavily", "ddgs"],
    url: str | None,
    api_key: str | None,
    domains: DomainRules,
    max_age: MaxAge | None,
    pacer: Pacer | None = None,
) -> Search:
    """Raises SearchRefused when the provider's URL or key is missing or malformed."""
    match provider:
        case "searxng":
            ask = SearXNG(url=url, domains=domains, max_age=max_age).ask
        case "tavily":
            ask = Tavily(url=url, api_key=api_key, domains=domains, max_age=max_age).ask
        case "ddgs":
            # Its libraries cost memory that the other providers' runs should not pay.
            from research_runner.tools.search.keyless import Ddgs

            ask = Ddgs(domains=domains, max_age=max_age).ask
    return ProviderSearch(ask, domains, pacer or Pacer())
