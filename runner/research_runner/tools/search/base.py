"""The search interface, and what is the same for every provider."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Literal, Protocol

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from research_core.redaction import redact_content
from research_core.text import one_line
from research_runner.tools.search.pacing import Pacer
from research_runner.tools.untrusted import line
from research_runner.tools.urls import DomainRules, canonical

MaxAge = Literal["day", "week", "month", "year"]

MAX_RESULTS = 8
MAX_QUERY = 400
MAX_TITLE = 200
MAX_SNIPPET = 400
ATTEMPTS = 3
PACED_ATTEMPTS = 6
ATTEMPT_SECONDS = 20.0
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 5.0

_SITE_NAME = re.compile(r"[a-z0-9_.-]+\.[a-z][a-z0-9-]*")


@dataclass(frozen=True)
class SearchResult:
    url: str
    title: str
    snippet: str
    published: date | None = None


@dataclass(frozen=True)
class Inconclusive:
    """A provider found nothing, and needs a further request to tell whether that is an outage."""

    follow_up: Callable[[], Awaitable["Answer"]]


Answer = list[SearchResult] | Inconclusive


class SearchOutage(Exception):
    """The service cannot answer now. This says nothing about whether results exist."""

    def __init__(self, message: str, *, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(SearchOutage):
    """The service answered 429."""


class SearchRefused(Exception):
    """The service will not answer until its set-up is changed. The message says how."""


class Search(Protocol):
    async def search(self, query: str) -> list[SearchResult]:
        """An empty list means that there are no results. Raises SearchOutage or SearchRefused."""
        ...


class ProviderSearch:
    """Adds a deadline, retries, a pace, the domain rules and bounds to one provider's raw answers."""

    def __init__(self, ask: Callable[[str], Awaitable[Answer]], domains: DomainRules, pacer: Pacer) -> None:
        self._ask = ask
        self._pacer = pacer
        self._domains = domains

    async def search(self, query: str) -> list[SearchResult]:
        query = one_line(query, MAX_QUERY)
        if not query:
            return []
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(SearchOutage),
            stop=self._gives_up,
            wait=_wait,
            reraise=True,
        )
        return self._tidy(await retrying(self._attempt, query))

    async def _attempt(self, query: str) -> list[SearchResult]:
        answer = await self._paced(partial(self._ask, query))
        while isinstance(answer, Inconclusive):
            answer = await self._paced(answer.follow_up)
        return answer

    async def _paced(self, request: Callable[[], Awaitable[Answer]]) -> Answer:
        interval = await self._pacer.wait()
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                found = await request()
        except RateLimited as refusal:
            self._pacer.refused(interval, refusal.retry_after)
            raise
        except TimeoutError:
            raise SearchOutage(
                f"The search timed out after {ATTEMPT_SECONDS:g} seconds; check that runners can reach "
                "the service that the profile's search.provider and search.url name"
            ) from None
        self._pacer.has_succeeded = True
        return found

    def _gives_up(self, state: RetryCallState) -> bool:
        """Whether to stop retrying. A 429 gets more attempts, once any search has passed."""
        is_limited = state.outcome is not None and isinstance(state.outcome.exception(), RateLimited)
        return state.attempt_number >= (
            PACED_ATTEMPTS if is_limited and self._pacer.has_succeeded else ATTEMPTS
        )

    def _tidy(self, found: list[SearchResult]) -> list[SearchResult]:
        results: dict[str, SearchResult] = {}
        for result in found:
            url = canonical(redact_content(result.url))
            if url and url not in results and self._domains.allows(url):
                title = line(result.title, MAX_TITLE) or one_line(url, MAX_TITLE)
                results[url] = SearchResult(url, title, line(result.snippet, MAX_SNIPPET), result.published)
            if len(results) == MAX_RESULTS:
                break
        return list(results.values())


def _wait(state: RetryCallState) -> float:
    outage = state.outcome.exception() if state.outcome else None
    asked = outage.retry_after if isinstance(outage, SearchOutage) else 0
    return min(max(asked, FIRST_WAIT_SECONDS * state.attempt_number), LONGEST_WAIT_SECONDS)


def results_from(entries: Iterable[object], *, url: str, snippet: str) -> list[SearchResult]:
    """Read a provider's entries by its names for the fields. Any field may be missing or null."""
    return [
        SearchResult(
            _text(entry, url),
            _text(entry, "title"),
            _text(entry, snippet),
            _date(_text(entry, "publishedDate") or _text(entry, "published_date")),
        )
        for entry in entries
        if isinstance(entry, Mapping)
    ]


def _text(entry: Mapping[object, object], key: str) -> str:
    return value if isinstance(value := entry.get(key), str) else ""


def _date(text: str) -> date | None:
    """SearXNG gives ISO 8601, and Tavily RFC 2822. An engine that knows no date may give 1970 or the like."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            found = parse(text[:100]).date()
            return found if date(1970, 1, 2) < found <= date.today() + timedelta(days=1) else None
    return None


def with_sites(query: str, domains: DomainRules) -> str:
    """Steer engines to the included domains, as filtering their first page would often leave nothing."""
    if not 0 < len(domains.include) <= 8 or not all(map(_SITE_NAME.fullmatch, domains.include)):
        return query
    return f"{query} {' OR '.join(f'site:{domain}' for domain in domains.include)}"
