"""A researcher's request: the question, then its turns and their results.

The history only grows: each request is the one before plus one exchange. So a server can cache it, and
signed reasoning, which holds only after the very messages that it followed, stays valid. When it nears the
window's edge, or costs more to resend than it is worth, the researcher is asked for notes. The earlier turns
then give way to those, and it grows again from there.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from hashlib import sha256

from research_core.text import one_line
from research_runner.agent.researching import compaction
from research_runner.agent.researching.allowance import Allowance
from research_runner.agent.researching.answers import Answers
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.journal import entries
from research_runner.journal.entries import Excerpt, Reminder
from research_runner.journal.fold import Knowledge
from research_runner.journal.researcher import Exchange
from research_runner.model.messages import Message, Request, ToolCall, ToolSpec, size_of
from research_runner.model.size import shorten, tokens
from research_runner.prompts import quoting
from research_runner.prompts import research as prompts

_NEAR_THE_EDGE = 0.65  # of the room, which leaves enough for one more turn's pages
# In tokens.
_WORTH_RESENDING = 32_000
_LEAST_SAVED_PAGE = 120
_LEAST_SPARE = 400  # kept for results even beside a question that fills the window


@dataclass(frozen=True, kw_only=True)
class TurnRequest(QuotingRequest):
    history_from: int
    reminder: Reminder
    hash: str


@dataclass
class History:
    known: Knowledge
    answers: Answers
    question: str
    today: date
    tools: Sequence[ToolSpec]
    """All the tools, even when fewer are offered, so that the room for the messages stays the same."""
    allowance: Allowance

    def __post_init__(self) -> None:
        allowance, self._exchanges = self.allowance, self.answers.researcher.exchanges
        instructions = prompts.researcher(
            self.today, [it.name for it in self.tools], is_roomy=allowance.is_roomy
        )
        self._system = Message("system", instructions)
        fixed = Request([self._system, Message("user", self.question)], self.tools).tokens
        reminder = tokens(prompts.REMINDERS["notes" if allowance.is_roomy else "finish"]) + 2
        self._room = allowance.room - reminder
        self._spare = max(self._room - fixed, _LEAST_SPARE)

    def request(self, offered: Sequence[ToolSpec], *, server: str) -> TurnRequest:
        exchanges = self._exchanges
        start = exchanges[-1].turn.history_from if exchanges else 0
        messages = self._messages(start)
        if exchanges and not self._may_grow(start, messages, offered, server):
            last = exchanges[-1].turn
            # A turn's reasoning cannot follow a summary, so such a turn goes into the summary too.
            is_summarised = last.has_reasoning or (last.reminder == "notes" and not last.calls)
            # If the opening already holds the turn before as text, only replacing that text makes room.
            is_summarised |= start == len(exchanges) - 1 and self._opens_with_a_turn(start)
            start = len(exchanges) - (not is_summarised)
            messages = self._messages(start)
        reminder = self._reminder(messages, has_turns=start < len(exchanges))
        _remind(messages, reminder)
        hashed, quotes = _hash(messages, offered, server), list(self._quotes())
        return TurnRequest(
            messages, offered, quotes=quotes, history_from=start, reminder=reminder, hash=hashed
        )

    def _may_grow(
        self, start: int, messages: list[Message], offered: Sequence[ToolSpec], server: str
    ) -> bool:
        """Whether the history can be sent as it is, or must first be compacted."""
        shown = self._exchanges[start:]
        if shown[-1].turn.reminder == "notes" or Request(messages, self.tools).tokens > self._room:
            return False
        if not any(exchange.turn.has_reasoning for exchange in shown):
            return True
        # A smaller window, a withheld page or a fork to another model changes what came before.
        last_turn = max(at for at, message in enumerate(messages) if message.role == "assistant")
        return _hash(messages[:last_turn], offered, server) == shown[-1].turn.request_hash

    def _reminder(self, messages: Sequence[Message], *, has_turns: bool) -> Reminder:
        size, allowance = Request(messages, self.tools).tokens, self.allowance
        if self.known.has_read(self.answers.researcher) and allowance.is_last_turn(size):
            return "finish"
        is_long = size > _NEAR_THE_EDGE * allowance.room or size_of(messages[2:]) > _WORTH_RESENDING
        # In a small window there is no room for notes, and the list of what was done must serve.
        return "notes" if is_long and has_turns and allowance.is_roomy else ""

    def _messages(self, start: int) -> list[Message]:
        """The history, with the turns before `start` summarised.

        A turn's text never depends on later turns.
        """
        spare, opening = self._spare, [self.question]
        if self.known.earlier_report:
            limit = min(spare // 5, self.allowance.first_reads)
            opening.append(quoting.earlier_report(shorten(self.known.earlier_report, limit)))
        if saved := self._saved_pages(min(spare // (5 if start else 2), self.allowance.first_reads)):
            opening.append(saved)
        if start:
            opening.append(compaction.summary(self.answers, start, spare // 4))
        spare -= sum(tokens(part) + 2 for part in opening[1:])
        if self._opens_with_a_turn(start):
            opening.append(self._as_text(self._exchanges[start - 1], spare))
        messages = [self._system, Message("user", "\n\n".join(filter(None, opening)))]
        for at, exchange in enumerate(self._exchanges[start:]):
            if exchange.turn.history_from == start:
                _remind(messages, exchange.turn.reminder)
            may_be_cut = at == 0 and not exchange.turn.has_reasoning
            messages += self._cut_to_fit(exchange, spare) if may_be_cut else self._exchange(exchange, None)
        return messages

    def _opens_with_a_turn(self, start: int) -> bool:
        """Whether the turn before `start` was summarised before the model had seen its results."""
        exchanges = self._exchanges
        is_unseen = start == len(exchanges) or exchanges[start].turn.history_from == start
        return bool(start and is_unseen and exchanges[start - 1].turn.calls)

    def _saved_pages(self, room: int) -> str | None:
        excerpts = [it for it in self.known.first_reads if it.url not in self.answers.withheld]
        whole = prompts.saved_pages([self.answers.page(it, None) for it in excerpts])
        if excerpts and tokens(whole) < room:
            return whole
        excerpts = excerpts[: room // _LEAST_SAVED_PAGE]
        while excerpts:
            share = (room - 20) // len(excerpts)
            text = prompts.saved_pages([self.answers.page(excerpt, share) for excerpt in excerpts])
            if tokens(text) + 2 <= room:
                return text
            excerpts = excerpts[: len(excerpts) // 2]
        return None

    def _as_text(self, exchange: Exchange, room: int) -> str:
        """An exchange as text, with its results cut to fit."""
        calls = [
            one_line(" ".join([it.name, *sorted(map(self.answers.own_words, it.arguments.values()))]), 100)
            for it in exchange.turn.calls
        ]
        for share in _shares(room, exchange):
            text = prompts.last_turn(list(zip(calls, self.answers.to(exchange, share), strict=True)))
            if tokens(text) + 2 <= room:
                break
        return shorten(text, room - 2)

    def _cut_to_fit(self, exchange: Exchange, room: int) -> list[Message]:
        """An exchange with its results cut to fit. If that is not enough, the turn's own text is cut too."""
        for share in _shares(room, exchange):
            if size_of(messages := self._exchange(exchange, share)) <= room:
                return messages
        turn = exchange.turn  # its own notes may be too long for a window that has shrunk since
        calls = [
            it.model_copy(update={"arguments": {name: text[:400] for name, text in it.arguments.items()}})
            for it in turn.calls
        ]
        shortened = turn.model_copy(update={"text": turn.text[:400], "calls": calls})
        return self._exchange(replace(exchange, turn=shortened), 0)

    def _exchange(self, exchange: Exchange, limit: int | None) -> list[Message]:
        turn, own = exchange.turn, self.answers.own_words
        if not turn.calls:
            said = Message(
                "assistant", own(turn.text) or prompts.NO_ANSWER, provider_fields=turn.provider_fields
            )
            return [said, Message("user", prompts.CALL_A_TOOL)]
        calls = [
            ToolCall(
                it.name,
                {name: own(text) for name, text in it.arguments.items()},
                it.server_id or it.id,
                it.provider_fields,
            )
            for it in turn.calls
        ]
        answers = zip(calls, self.answers.to(exchange, limit), strict=True)
        return [
            Message("assistant", own(turn.text), calls, provider_fields=turn.provider_fields),
            *(Message("tool", answer, call_id=call.id) for call, answer in answers),
        ]

    def _quotes(self) -> Iterator[Quote]:
        """All the outside text that the researcher has been shown, oldest first."""

        def quote(excerpt: Excerpt) -> Quote:
            return Quote(excerpt.url, excerpt.title, self.answers.excerpts[excerpt].text)

        yield from map(quote, self.known.first_reads)
        for result in (result for exchange in self._exchanges for result in exchange.results.values()):
            if isinstance(result, entries.Searched):
                yield from (Quote(hit.url, hit.title, hit.snippet) for hit in result.hits)
            elif isinstance(result, entries.Read):
                yield from map(quote, result.excerpts)


def _remind(messages: list[Message], reminder: Reminder) -> None:
    """Append the reminder to the last message, because Mistral accepts no user message after a tool's."""
    if reminder:
        messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n\n{prompts.REMINDERS[reminder]}")


def _shares(room: int, exchange: Exchange) -> Iterator[int | None]:
    """Ever smaller limits for each result of an exchange, beginning with none."""
    yield None
    share = max(room, 0) // max(len(exchange.results), 1)
    while share:
        yield share
        share = share * 3 // 4
    yield 0


def _hash(messages: Sequence[Message], tools: Sequence[ToolSpec], server: str) -> str:
    whole = json.dumps([server, tools, messages], default=vars, sort_keys=True)
    return sha256(whole.encode()).hexdigest()[:16]
