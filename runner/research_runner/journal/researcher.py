"""What one researcher has done. It follows from that researcher's entries alone, whatever the others did."""

from dataclasses import dataclass, field

from research_core.prose.sentences import Span
from research_runner.journal import entries
from research_runner.journal.entries import Excerpt, ToolResult


@dataclass
class Exchange:
    """A turn, and the results of its calls by their ids."""

    turn: entries.Turn
    results: dict[str, ToolResult] = field(default_factory=dict)

    @property
    def excerpts(self) -> list[Excerpt]:
        results = (self.results.get(call.id) for call in self.turn.calls)
        return [it for result in results if isinstance(result, entries.Read) for it in result.excerpts]


@dataclass
class Researcher:
    id: int
    question: str | None = None
    """Its part of the prompt, in a deep task."""
    labels: dict[str, int] = field(default_factory=dict)
    """The number by which this researcher knows each document. The report's numbers are given later."""
    round: int = 0
    """How many reviews came before it."""
    exchanges: list[Exchange] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)
    """Its notes, each with the index of the turn that wrote it."""
    shown: dict[str, list[Span]] = field(default_factory=dict)
    """By document, the spans that it has seen."""
    tried: set[str] = field(default_factory=set)
    """The queries and URLs that it has asked for."""
    leads: dict[str, None] = field(default_factory=dict)
    """The search results that it has not opened."""
    paid_from: int = 0
    """The first of its turns that this thread paid for. A fork's budget starts afresh."""
    idle_turns: int = 0
    finished: bool = False

    @property
    def paid_turns(self) -> list[entries.Turn]:
        return [exchange.turn for exchange in self.exchanges[self.paid_from :]]

    @property
    def paid_tokens(self) -> int:
        return sum(turn.input_tokens + turn.output_tokens for turn in self.paid_turns)

    def label(self, url: str) -> None:
        self.labels.setdefault(url, len(self.labels) + 1)

    def add_turn(self, turn: entries.Turn, *, has_read: bool) -> None:
        gives_notes = turn.reminder == "notes"
        # A model that has read a page and then replies in prose, unasked, means that it is done.
        self.finished = bool(turn.text and not turn.calls and has_read and not gives_notes)
        if turn.text and (gives_notes or self.finished):
            self.notes.append((len(self.exchanges), turn.text))
        self.idle_turns += not (gives_notes and turn.text and not turn.calls)
        self.exchanges.append(Exchange(turn))

    def add_result(self, result: ToolResult) -> None:
        if result.is_new:
            self.idle_turns = 0
        match result:
            case entries.Searched(outage=None):
                self.tried.add(result.query.casefold())
                self.leads |= {hit.url: None for hit in result.hits if hit.url not in self.tried}
            case entries.Read():
                for excerpt in result.excerpts:
                    self.label(excerpt.url)
                    self.leads.pop(excerpt.url, None)
                    self.shown.setdefault(excerpt.url, []).extend(excerpt.spans)
            case entries.Finished():
                self.finished = True
                self.notes += [(len(self.exchanges) - 1, result.notes)] if result.notes else []
        if isinstance(result, entries.Read | entries.Unreadable):
            self.tried.add(result.requested)
            self.leads.pop(result.requested, None)
