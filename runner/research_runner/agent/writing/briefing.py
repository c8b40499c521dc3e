"""A request to the writer: the question, the notes, the passages that they rest on, and what to write."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from research_runner.agent import notes, question
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.agent.writing import draft_sections, sources
from research_runner.assignment import Assignment
from research_runner.errors import Filtered
from research_runner.journal.journal import Journal
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.model.size import shorten, tokens
from research_runner.prompts import quoting
from research_runner.prompts import writing as prompts

# The writer's share of the budget that is left. The rest is for checking and mending.
_SHARE, _SHARE_IN_PIECES = 0.42, 0.65
# In tokens.
_ALWAYS_WORTH = 12_000
_MOST_WORTH = 80_000
_LEAST_PER_SOURCE = 700  # a section needs much of a few sources, not a little of all
_TOKENS_PER_WORD = 2


@dataclass(frozen=True, kw_only=True)
class Piece:
    """What one request asks for."""

    instruction: str
    number: int = 0
    """0 for the whole report in one go."""
    name: str = "the report"
    headings: Sequence[str] = ()
    is_fixed: bool = True
    """Whether the writer must keep to the headings."""
    words: int = 0
    subject: str = ""
    """The words by which its notes and passages are chosen. If empty, the whole question is used."""
    so_far: str = ""
    needs_sources: bool = True
    pieces: int = 1
    """How many pieces share the budget, this one included."""
    pieces_done: int = 0
    is_revision: bool = False


async def request_for(
    piece: Piece,
    task: Assignment,
    journal: Journal,
    model: Model,
    room: int,
    withheld: Collection[str],
    reminders: Sequence[str],
    unfinished: str | None,
) -> QuotingRequest:
    """Build the request for a piece. `unfinished` is a reply that was cut off, and is to be continued."""
    known, query = journal.known, piece.subject or question.topic(task, journal.known)
    room = min(room, _worth(piece, model))
    is_roomy = min(model.room, model.affordable("write") // 2) >= quoting.ROOMY and room >= quoting.ROOMY // 2
    system = prompts.writer(task.today, piece.headings, is_fixed=piece.is_fixed, is_roomy=is_roomy)
    opening = [question.asked(task, known)]
    closing = [*[prompts.CUT_SHORT] * bool(known.budget_stop), *reminders, piece.instruction]
    going_on: list[Message] = []

    def request(*pages: str) -> QuotingRequest:
        text = "\n\n".join([*opening, *([prompts.sources(pages)] if pages else []), *closing])
        messages = [Message("system", system), Message("user", text), *going_on]
        return QuotingRequest(messages, reply_tokens=piece.words * _TOKENS_PER_WORD, quotes=quotes)

    def spare() -> int:
        return room - Request(request("").messages).tokens

    quotes: list[Quote] = []
    if unfinished is not None:
        tail = shorten(unfinished[::-1], max(spare() // 3, 100))[::-1]
        going_on += [Message("assistant", tail), Message("user", prompts.CONTINUE)]
    if not piece.needs_sources:
        return request()
    if piece.so_far:
        closing.insert(0, prompts.so_far(_abridged(piece.so_far, spare() // (4 if piece.subject else 3))))
    if known.earlier_report:
        opening.append(quoting.earlier_report(_abridged(known.earlier_report, spare() // 4)))
    room_for_notes = spare() * (1 if piece.subject else 2) // 5
    if noted := notes.fitting(notes.gather(known, withheld), query, room_for_notes):
        opening.append(prompts.notes(notes.text_of(noted)))
    least = _LEAST_PER_SOURCE if piece.subject else sources.LEAST
    found = await sources.passages(journal, query, spare(), notes=noted, without=withheld, least=least)
    if not found:
        raise Filtered("The model's service refuses every page that was read.", certain=True)
    while len(found) > 1 and tokens("\n".join(it.quoted for it in found)) > spare():
        found.pop()
    quotes += [Quote(it.source.url, it.source.title, it.text) for it in found]
    return request(*(it.quoted for it in found))


def _worth(piece: Piece, model: Model) -> int:
    """The most that the request should cost. The pieces of one report get equal shares."""
    share = _SHARE if piece.pieces == 1 else _SHARE_IN_PIECES
    kept_back, parts = piece.pieces * (1 - share) / share, min(piece.pieces, 3)
    own = int(model.affordable("write") / (piece.pieces - piece.pieces_done + kept_back))
    return min(max(own, _ALWAYS_WORTH // parts), _MOST_WORTH // parts)


def _abridged(report: str, limit: int) -> str:
    """Cut a report to `limit` tokens. Short sections stay whole, and long ones keep their start."""
    if tokens(report) <= limit:
        return report
    sections, shown = [it.text for it in draft_sections.split(report)], dict[int, str]()
    for at in sorted(range(len(sections)), key=lambda at: len(sections[at])):
        start = shorten(sections[at], limit // (len(sections) - len(shown)) - 3)
        shown[at] = start if start == sections[at] else f"{start}…"
        limit -= tokens(shown[at]) + 1
    return "\n\n".join(shown[at] for at in sorted(shown))
