"""A researcher's request: the question, then its turns and their results.

The history only grows: each request is the one before plus one exchange. So a server can cache it, and
signed reasoning, which holds only after the very messages that it followed, stays valid. When it no
longer fits, or costs more to resend than it is worth, it is compacted: the earlier turns give way to a
summary, and it grows again from there.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256

from research_core.text import one_line
from research_runner.agent import prompts
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.journal import entries
from research_runner.journal.entries import Excerpt, Hit
from research_runner.journal.fold import Exchange, Knowledge, Researcher
from research_runner.model.messages import Message, Request, ToolCall, ToolSpec, size_of
from research_runner.model.size import shorten, tokens

# All in tokens.
_WORTH_RESENDING = 12_000  # or a quarter of a large window
_MOST_SAVED_PAGES = 5000
_MOST_SUMMARY = 3000
_ABRIDGED = 120  # an earlier page's excerpt; the writer gets it whole again
_LEAST_SPARE = 400  # beside a long question, without which the model would see no result


@dataclass(frozen=True, kw_only=True)
class TurnRequest(QuotingRequest):
    history_from: int
    hash: str


@dataclass
class History:
    known: Knowledge
    researcher: Researcher
    today: date
    tools: Sequence[ToolSpec]
    """All of them, even when fewer are offered, so that the room for the messages stays the same."""
    withheld: Collection[str]
    room: int

    def __post_init__(self) -> None:
        known = self.known
        self._system = Message("system", prompts.researcher(self.today))
        self._question = prompts.question(
            known.prompt or "",
            earlier=known.earlier_prompt,
            part=self.researcher.question,
            plan=known.plan.questions if known.plan else (),
        )
        fixed = Request([self._system, Message("user", self._question)], self.tools).tokens
        self._spare = max(self.room - fixed, _LEAST_SPARE)

    def request(self, offered: Sequence[ToolSpec], *, server: str) -> TurnRequest:
        exchanges = self.researcher.exchanges
        start = exchanges[-1].turn.history_from if exchanges else 0
        messages = self._messages(start)
        if exchanges and not self._may_grow(start, messages, offered, server):
            # A turn's reasoning cannot follow a summary, so such a turn goes into the summary too.
            start = len(exchanges) if exchanges[-1].turn.has_reasoning else len(exchanges) - 1
            messages = self._messages(start)
        hashed = _hash(messages, offered, server)
        return TurnRequest(messages, offered, quotes=list(self._quotes()), history_from=start, hash=hashed)

    def _may_grow(
        self, start: int, messages: list[Message], offered: Sequence[ToolSpec], server: str
    ) -> bool:
        shown = self.researcher.exchanges[start:]
        limit = self.room if len(shown) == 1 else min(self.room, max(_WORTH_RESENDING, self.room // 4))
        if Request(messages, self.tools).tokens > limit:
            return False
        if not any(exchange.turn.has_reasoning for exchange in shown):
            return True
        # A smaller window, a withheld page or a fork to another model changes what came before.
        last_turn = max(at for at, message in enumerate(messages) if message.role == "assistant")
        return _hash(messages[:last_turn], offered, server) == shown[-1].turn.request_hash

    def _messages(self, start: int) -> list[Message]:
        """With the turns before `start` summarised. What is shown of a turn never depends on later ones."""
        earlier, shown = self.researcher.exchanges[:start], self.researcher.exchanges[start:]
        spare, opening = self._spare, [self._question]
        if saved := self._saved_pages(min(spare // (4 if earlier else 2), _MOST_SAVED_PAGES)):
            opening.append(saved)
        if earlier and (summary := self._summary(earlier, min(spare // 4, _MOST_SUMMARY))):
            opening.append(summary)
        spare -= sum(tokens(part) + 2 for part in opening[1:])
        if earlier and earlier[-1].turn.has_reasoning and (last := self._retold(earlier[-1], spare)):
            opening.append(last)
        messages = [self._system, Message("user", "\n\n".join(opening))]
        for exchange in shown:
            is_squeezed = exchange is shown[0] and not exchange.turn.has_reasoning
            messages += self._squeezed(exchange, spare) if is_squeezed else self._exchange(exchange, None)
        return messages

    def _saved_pages(self, room: int) -> str | None:
        excerpts = [it for it in self.known.first_reads if it.url not in self.withheld][: room // _ABRIDGED]
        while excerpts:
            share = (room - 20) // len(excerpts)
            text = prompts.saved_pages([self._page(excerpt, share) for excerpt in excerpts])
            if tokens(text) + 2 <= room:
                return text
            excerpts = excerpts[: len(excerpts) // 2]
        return None

    def _summary(self, exchanges: Sequence[Exchange], room: int) -> str:
        """The latest searches, pages and unopened results, as many of each as fit."""
        results = [result for exchange in exchanges for result in exchange.results.values()]
        searches = [
            result for result in results if isinstance(result, entries.Searched) and not result.outage
        ]
        pages = {it.url: it for it in _excerpts(results) if it.spans and it.url not in self.withheld}
        closed = {it.requested for it in results if isinstance(it, entries.Read | entries.Unreadable)}
        leads = {
            hit.url: hit for found in reversed(searches) for hit in self._hits(found) if hit.url not in closed
        }
        room -= tokens(prompts.so_far(queries=[""], pages_read=len(pages), pages=[], leads=[""]))
        return prompts.so_far(
            queries=_within((found.query for found in reversed(searches)), room // 6),
            leads=_within(map(_short_hit, leads.values()), room // 3),
            pages=_within((self._page(it, _ABRIDGED) for it in reversed(pages.values())), room // 2),
            pages_read=len(pages),
        )

    def _retold(self, exchange: Exchange, room: int) -> str:
        """An exchange as text, with its results cut to fit."""
        for share in _shares(room, exchange):
            answers = [
                (one_line(" ".join([call.name, *sorted(call.arguments.values())]), 100), answer)
                for call, answer in zip(exchange.turn.calls, self._answers(exchange, share), strict=True)
            ]
            if tokens(text := prompts.last_turn(answers) or prompts.CALL_A_TOOL) + 2 <= room:
                break
        return shorten(text, room - 2)

    def _squeezed(self, exchange: Exchange, room: int) -> list[Message]:
        """An exchange with its results cut to fit, and at last with only what pairs them."""
        for share in _shares(room, exchange):
            if size_of(messages := self._exchange(exchange, share)) <= room:
                break
        return messages

    def _exchange(self, exchange: Exchange, limit: int | None) -> list[Message]:
        turn = exchange.turn
        if not turn.calls:
            said = Message("assistant", turn.text or prompts.NO_ANSWER, provider_fields=turn.provider_fields)
            return [said, Message("user", prompts.CALL_A_TOOL)]
        calls = [
            ToolCall(it.name, it.arguments, it.server_id or it.id, it.provider_fields) for it in turn.calls
        ]
        answers = zip(calls, self._answers(exchange, limit), strict=True)
        return [
            Message("assistant", turn.text, calls, provider_fields=turn.provider_fields),
            *(Message("tool", answer, call_id=call.id) for call, answer in answers),
        ]

    def _answers(self, exchange: Exchange, limit: int | None) -> list[str]:
        return [self._answer(exchange.results[call.id], limit) for call in exchange.turn.calls]

    def _answer(self, result: entries.ToolResult, limit: int | None) -> str:
        match result:
            case entries.Searched(outage=None):
                return _results(hits, limit) if (hits := self._hits(result)) else prompts.NO_RESULTS
            case entries.Searched():
                return prompts.SEARCH_OUTAGE
            case entries.Read(excerpts=excerpts):
                share = limit and limit // max(len(excerpts), 1)
                return "\n".join(self._page(excerpt, share) for excerpt in excerpts) or prompts.NO_RESULTS
            case entries.Unreadable():
                return result.error
            case entries.Refused():
                return result.why
        return prompts.REOPENED  # only then is a finished researcher asked again

    def _hits(self, found: entries.Searched) -> list[Hit]:
        return [hit for hit in found.hits if hit.url not in self.withheld]

    def _page(self, excerpt: Excerpt, limit: int | None) -> str:
        if excerpt.url in self.withheld:
            return prompts.WITHHELD
        if not excerpt.spans:
            return prompts.NOTHING_MORE
        source = self.known.sources[excerpt.url].id
        whole = prompts.page(source, excerpt.url, excerpt.title, excerpt.text, excerpt.links)
        whole += f"\n{prompts.MORE_ON_PAGE}" if excerpt.more else ""
        if limit is None or tokens(whole) <= limit:
            return whole
        spare = limit - tokens(prompts.page(source, excerpt.url, excerpt.title, ""))
        return prompts.page(source, excerpt.url, excerpt.title, shorten(excerpt.text, spare) + "…")

    def _quotes(self) -> Iterator[Quote]:
        """All the outside text that the researcher has been shown, oldest first."""
        results = [result for exchange in self.researcher.exchanges for result in exchange.results.values()]
        for shown in [*self.known.first_reads, *results]:
            if isinstance(shown, entries.Searched):
                yield from (Quote(hit.url, hit.title, hit.snippet) for hit in shown.hits)
            for excerpt in [shown] if isinstance(shown, Excerpt) else _excerpts([shown]):
                yield Quote(excerpt.url, excerpt.title, excerpt.text)


def _excerpts(results: Iterable[entries.ToolResult]) -> Iterator[Excerpt]:
    return (excerpt for result in results if isinstance(result, entries.Read) for excerpt in result.excerpts)


def _shares(room: int, exchange: Exchange) -> Iterator[int | None]:
    """Ever smaller limits for each result of an exchange, beginning with none."""
    yield None
    share = max(room, 0) // max(len(exchange.results), 1)
    while share:
        yield share
        share = share * 3 // 4
    yield 0


def _within(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - tokens(text) - 2) < 0:
            break
        kept.append(text)
    return kept


def _results(hits: Sequence[Hit], limit: int | None) -> str:
    lines = [f"- {hit.title}\n  {hit.url}\n  {hit.snippet}" for hit in hits]
    if limit is not None and tokens(lines) > limit:
        # The URLs are what the model still needs, so they may take more than their share.
        lines = list(map(_short_hit, hits))
        lines = _within(lines, 4 * limit) or lines[:1]
    return prompts.results(lines)


def _short_hit(hit: Hit) -> str:
    return f"- {one_line(hit.title, 60)}\n  {hit.url}"


def _hash(messages: Sequence[Message], tools: Sequence[ToolSpec], server: str) -> str:
    return sha256(json.dumps([server, tools, messages], default=vars, sort_keys=True).encode()).hexdigest()[
        :16
    ]
