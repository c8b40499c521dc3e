"""Go on without a page that the model's service refuses, since one page must not fail a task.

Such a refusal names no page, so the page is found by trial. It counts as withheld only once a request
without it has passed: if the question itself is refused, no page is blamed.
"""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from research_core.text import one_line
from research_runner.assignment import Assignment
from research_runner.errors import Filtered
from research_runner.journal.entries import Withheld
from research_runner.journal.journal import Journal
from research_runner.model.messages import Message, Purpose, Reply, Request
from research_runner.model.model import Model
from research_runner.model.size import tokens
from research_runner.prompts import research as prompts

_MOST_TRIED_SINGLY = 8  # pages; each try may cost a whole request


@dataclass(frozen=True)
class Quote:
    """A piece of a page or a search result in a request, which a content filter may refuse."""

    url: str
    title: str
    text: str


@dataclass(frozen=True, kw_only=True)
class QuotingRequest(Request):
    quotes: Sequence[Quote]
    """Oldest first."""


R = TypeVar("R", bound=QuotingRequest)


async def complete(
    task: Assignment,
    journal: Journal,
    model: Model,
    build: Callable[[int, Collection[str]], Awaitable[R]],
    *,
    purpose: Purpose,
) -> tuple[R, Reply]:
    """Return the request that passed, and its reply.

    `build` is given the room in tokens, and the addresses to leave out.
    """
    requests: list[R] = []

    async def ask(without: Sequence[str]) -> tuple[R, Reply]:
        async def build_one(room: int) -> Request:
            requests[:] = [await build(room, {*journal.unquotable(), *without})]
            return requests[0]

        reply = await model.complete_fitted(build_one, purpose=purpose)
        for url in without:
            summary = f"left out {one_line(url, 200)}, which the model's service refuses"
            await journal.add(f"withheld/{url}", Withheld(url=url), summary)
        return requests[0], reply

    try:
        return await ask([])
    except Filtered as error:
        refusal = error
    quotes = [
        quote for quote in (requests[0].quotes if requests else ()) if quote.url not in journal.unquotable()
    ]
    async for suspects in _guesses(task, model, quotes, certain=refusal.certain):
        with contextlib.suppress(Filtered):
            return await ask(suspects)
    raise refusal


async def _guesses(
    task: Assignment, model: Model, quotes: Sequence[Quote], *, certain: bool
) -> AsyncIterator[list[str]]:
    """Sets of addresses to leave out, the cheapest to find first."""
    urls = list(dict.fromkeys(quote.url for quote in reversed(quotes)))
    if urls and certain:
        yield urls[:1]  # the older pages have mostly passed before
    if not urls or not await _passes(task, model, []):
        return
    if refused := await _refused(task, model, quotes):
        yield list(dict.fromkeys(refused))
    # A filter may object to a text only in its place, such as in a tool's result, or to what it leads to.
    for url in urls[1:] if certain and len(urls) <= _MOST_TRIED_SINGLY else ():
        yield list(dict.fromkeys([*refused, url]))
    for count in (2**power for power in range(1, len(urls).bit_length() + 1) if certain):
        yield list(dict.fromkeys([*refused, *urls[:count]]))


async def _refused(task: Assignment, model: Model, quotes: Sequence[Quote]) -> list[str]:
    """Find the addresses of the refused quotes by bisection. Each of the other quotes is paid for once."""
    fits = sum(tokens(quote.text) for quote in quotes) + tokens(task.prompt) < model.window // 2
    if (fits or len(quotes) == 1) and await _passes(task, model, quotes):
        return []
    if len(quotes) == 1:
        return [quotes[0].url]
    middle = len(quotes) // 2
    return await _refused(task, model, quotes[:middle]) + await _refused(task, model, quotes[middle:])


async def _passes(task: Assignment, model: Model, quotes: Sequence[Quote]) -> bool:
    texts = [f"{quote.title}\n{quote.url}\n{quote.text}" for quote in quotes]
    try:
        await model.complete([Message("user", prompts.screening(task.prompt, texts))], purpose="screen")
    except Filtered:
        return False
    return True
