"""Tell being blocked from finding nothing, with a query that working engines always answer."""

from collections.abc import Iterable

from research_runner.tools.search.base import SearchResult
from research_runner.tools.urls import DomainRules

CONTROL_QUERY = "weather forecast"
# These are asked through their own APIs, which go on answering while the search engines block.
_NOT_ENCYCLOPEDIAS = DomainRules(exclude=("wikipedia.org", "wikidata.org", "grokipedia.com"))


def engines_work(control: Iterable[SearchResult]) -> bool:
    return any(_NOT_ENCYCLOPEDIAS.allows(result.url) for result in control)
