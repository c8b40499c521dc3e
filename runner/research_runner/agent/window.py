"""A researcher's request: the question, then as many whole exchanges as fit, newest first."""

import json
from collections.abc import Sequence
from datetime import date
from itertools import islice
from typing import Any

from research_core.text import one_line
from research_runner.agent import entries, prompts
from research_runner.agent.notes import Branch, Exchange, Notes
from research_runner.model.request import Message, Request, message, shorten, tokens

_MOST_EXCHANGES = 20
_IN_FULL = 2500  # tokens of the newest exchanges that are never abridged to save cost
_ABRIDGED = 120  # tokens of an older page's excerpt; the writer gets it whole again
_LISTED = 15
_LEAST_SPARE = 400  # tokens beside a long question, without which the model would see no result


def request(notes: Notes, branch: Branch, *, today: date, room: int) -> Request:
    system = message("system", prompts.researcher(today))
    tools = _tools(notes, branch)
    opening = [
        prompts.question(
            notes.prompt or "",
            earlier=notes.earlier_prompt and one_line(notes.earlier_prompt),
            part=branch.question,
            plan=notes.plan.questions if notes.plan else (),
        )
    ]
    spare = max(room - Request([system, message("user", opening[0])], tools).tokens, _LEAST_SPARE)
    if saved := _saved_pages(notes, min(spare // (3 if branch.exchanges else 1), 2 * _IN_FULL)):
        opening.append(saved)
        spare -= tokens(saved)
    history, whole = _history(notes, branch, spare)
    if not whole and branch.shown:
        latest = list(islice(reversed(branch.shown), _LISTED))
        reminder = shorten(prompts.read_earlier(len(branch.shown), latest), spare // 5)
        opening.append(reminder)
        history, _ = _history(notes, branch, spare - tokens(reminder) - 2)
    return Request([system, message("user", "\n\n".join(opening)), *history], tools)


def _tools(notes: Notes, branch: Branch) -> list[dict[str, Any]]:
    """After a wasted turn, fewer tools steer the model; some servers ignore tool_choice."""
    names = list(prompts.TOOLS)
    if branch.idle:
        names = ["fetch_url" if branch.leads else "web_search"]
        names += ["write_report"] if notes.has_read(branch) else []
    return [prompts.TOOLS[name] for name in names]


def _saved_pages(notes: Notes, room: int) -> str | None:
    reads = notes.first_reads[: max(room, 0) // _ABRIDGED]
    while reads:
        share = (room - 20) // len(reads)
        text = prompts.saved_pages([_page(notes, read, share) for read in reads])
        if tokens(text) + 2 <= room:
            return text
        reads = reads[: len(reads) // 2]
    return None


def _history(notes: Notes, branch: Branch, room: int) -> tuple[list[Message], bool]:
    """The messages, and whether they hold every exchange."""
    history: list[Message] = []
    used = 0
    for age, exchange in enumerate(reversed(branch.exchanges[-_MOST_EXCHANGES:])):
        messages = _messages(notes, exchange, None if used < _IN_FULL else _ABRIDGED)
        if used + tokens(messages) > (room if age == 0 else min(room, _IN_FULL)):
            messages = _squeezed(notes, exchange, room) if age == 0 else _messages(notes, exchange, _ABRIDGED)
        used += tokens(messages)
        if used > room:
            return history, False
        history[:0] = messages
    return history, len(branch.exchanges) <= _MOST_EXCHANGES


def _squeezed(notes: Notes, exchange: Exchange, room: int) -> list[Message]:
    """The newest exchange with its results cut to fit, and at last with only what pairs them."""
    share = max(room, 0) // max(len(exchange.results), 1)
    while tokens(messages := _messages(notes, exchange, share)) > room and share:
        share = share * 3 // 4
    if tokens(messages) > room and (exchange.turn.echo or exchange.turn.text):
        # A server that wants its reasoning back needs the field more than its contents.
        echo = {key: "" for key, value in exchange.turn.echo.items() if isinstance(value, str)}
        bare = exchange.turn.model_copy(update={"echo": echo, "text": ""})
        if bare != exchange.turn:
            return _squeezed(notes, Exchange(bare, exchange.results), room)
    return messages


def _messages(notes: Notes, exchange: Exchange, limit: int | None) -> list[Message]:
    turn = exchange.turn
    if not turn.calls:
        return [
            message("assistant", turn.text or prompts.NO_ANSWER) | turn.echo,
            message("user", prompts.CALL_A_TOOL),
        ]
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            **call.echo,
        }
        for call in turn.calls
    ]
    answers = [
        message("tool", _answer(notes, exchange.results[call.id], limit)) | {"tool_call_id": call.id}
        for call in turn.calls
    ]
    return [message("assistant", turn.text) | turn.echo | {"tool_calls": calls}, *answers]


def _answer(notes: Notes, result: entries.ToolResult, limit: int | None) -> str:
    match result:
        case entries.Searched(outage=None):
            return _results(result.hits, limit) if result.hits else prompts.NO_RESULTS
        case entries.Searched():
            return prompts.SEARCH_OUTAGE
        case entries.Read():
            return _page(notes, result, limit) if result.spans else prompts.NOTHING_MORE
        case entries.Unreadable():
            return result.error
        case entries.Refused():
            return result.why
        case entries.Finished():
            return prompts.REOPENED  # only then is a finished researcher asked again


def _results(hits: Sequence[entries.Hit], limit: int | None) -> str:
    lines = [f"- {hit.title}\n  {hit.url}\n  {hit.snippet}" for hit in hits]
    if limit is not None and tokens(lines) > limit:
        # The URLs are what the model still needs, so they may take more than their share.
        lines = [f"- {one_line(hit.title, 60)}\n  {hit.url}" for hit in hits]
        while len(lines) > 1 and tokens(lines) > 4 * limit:
            lines.pop()
    return prompts.results(lines)


def _page(notes: Notes, read: entries.Read, limit: int | None) -> str:
    source = notes.sources[read.url].id
    whole = prompts.page(source, read.url, read.title, read.excerpt, read.links)
    whole += f"\n{prompts.MORE_ON_PAGE}" if read.more else ""
    if limit is None or tokens(whole) <= limit:
        return whole
    spare = limit - tokens(prompts.page(source, read.url, read.title, ""))
    return prompts.page(source, read.url, read.title, shorten(read.excerpt, spare) + "…")
