"""What a run knows, folded from its journal. Pure, so every attempt arrives at the same knowledge."""

from dataclasses import dataclass, field

from research_runner.journal import entries
from research_runner.journal.entries import SHARED, Call, Entry, Excerpt, ToolResult

# Turns in a row with nothing new, after which a researcher is stopped.
_PATIENCE = 3
_PATIENCE_WITHOUT_PAGES = 6


@dataclass
class Exchange:
    """A turn, and the results of its calls by their ids."""

    turn: entries.Turn
    results: dict[str, ToolResult] = field(default_factory=dict)


@dataclass
class Researcher:
    id: int
    question: str | None = None
    """Its part of the prompt, in a deep task."""
    exchanges: list[Exchange] = field(default_factory=list)
    shown: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """By document, the spans that it has seen."""
    tried: set[str] = field(default_factory=set)
    """The queries and URLs that it has asked for."""
    leads: dict[str, None] = field(default_factory=dict)
    """The search results that it has not opened."""
    idle_turns: int = 0
    finished: bool = False


@dataclass
class SavedSource:
    id: int
    url: str
    title: str
    excerpt: str


class Knowledge:
    def __init__(self) -> None:
        self.thread = ""
        self.prompt: str | None = None
        self.earlier_prompt: str | None = None
        self.plan: entries.Plan | None = None
        self.researchers = [Researcher(0)]
        self.shared = Researcher(SHARED)
        self.first_reads: list[Excerpt] = []
        self.open_calls: dict[str, tuple[int, Call]] = {}
        """By id, each call that awaits its result, with its researcher."""
        self.turns = 0
        self.queries: set[str] = set()
        self.offered: set[str] = set()
        """The URLs of all search results."""
        self.sources: dict[str, SavedSource] = {}
        self.leads_to: dict[str, list[str]] = {}
        """From each thing that was asked for, to the documents that it gave."""
        self._begin_round()

    def _begin_round(self) -> None:
        self.answered: dict[str, entries.Searched] = {}
        self.outage: str | None = None
        self.unreadable: dict[str, str] = {}
        self.withheld: list[str] = []
        self.last_turn: entries.Turn | None = None
        self.budget_stop: entries.BudgetStop | None = None
        self.writings: list[entries.Writing] = []
        self.judgements: dict[str, entries.Judgement | None] = {}

    def researcher(self, number: int) -> Researcher:
        return self.shared if number == SHARED else self.researchers[number]

    def source_ids(self) -> dict[str, int]:
        """By each address that led to one saved document."""
        return {asked: self.sources[urls[0]].id for asked, urls in self.leads_to.items() if len(urls) == 1}

    def has_read(self, researcher: Researcher) -> bool:
        urls = (*researcher.shown, *(excerpt.url for excerpt in self.first_reads))
        return any(url not in self.withheld for url in urls)

    def active(self) -> list[Researcher]:
        def patience(researcher: Researcher) -> int:
            return _PATIENCE if self.has_read(researcher) else _PATIENCE_WITHOUT_PAGES

        return [it for it in self.researchers if not it.finished and it.idle_turns < patience(it)]

    def add(self, entry: Entry) -> None:
        match entry:
            case entries.Question():
                self.earlier_prompt, self.prompt = self.prompt, entry.prompt
                self.plan, self.researchers, self.shared = None, [Researcher(0)], Researcher(SHARED)
                self.first_reads, self.open_calls = [], {}
                self._resume(entry)
            case entries.Reopening():
                for researcher in self.active() or self.researchers:
                    researcher.finished, researcher.idle_turns = False, 0
                    researcher.tried.clear()
                self._resume(entry)
            case entries.Plan():
                self.plan = entry
                if entry.parallel:
                    self.researchers = [Researcher(n, question) for n, question in enumerate(entry.questions)]
                    self.open_calls = {
                        key: call for key, call in self.open_calls.items() if call[0] == SHARED
                    }
            case entries.Turn():
                self._add_turn(entry)
            case entries.Withheld():
                self.withheld.append(entry.url)
            case entries.BudgetStop():
                self.budget_stop = self.budget_stop or entry
            case entries.Writing():
                self.writings.append(entry)
            case entries.Judged():
                self.judgements |= entry.claims
            case _:
                self._add_result(entry)

    def _resume(self, entry: entries.Question | entries.Reopening) -> None:
        if entry.thread != self.thread:
            self.thread, self.turns = entry.thread, 0
        self._begin_round()
        self._open(SHARED, entry.calls)

    def _open(self, researcher: int, calls: list[Call]) -> None:
        self.open_calls |= {call.id: (researcher, call) for call in calls}

    def _add_turn(self, turn: entries.Turn) -> None:
        researcher = self.researchers[turn.researcher]
        researcher.exchanges.append(Exchange(turn))
        researcher.idle_turns += 1
        # Having read, a model that answers in prose thinks that it is done.
        researcher.finished = bool(turn.text and not turn.calls and self.has_read(researcher))
        self.turns += 1
        self.last_turn = turn
        self._open(turn.researcher, turn.calls)

    def _add_result(self, result: ToolResult) -> None:
        del self.open_calls[result.call]
        researcher = self.researcher(result.researcher)
        if researcher is not self.shared:
            researcher.exchanges[-1].results[result.call] = result
        if result.is_new:
            researcher.idle_turns = 0
        match result:
            case entries.Searched(outage=None):
                self.queries.add(result.query)
                self.answered[result.query.casefold()] = result
                self.offered.update(hit.url for hit in result.hits)
                researcher.tried.add(result.query.casefold())
                researcher.leads |= {hit.url: None for hit in result.hits if hit.url not in researcher.tried}
            case entries.Searched():
                self.outage = result.outage
            case entries.Read():
                self.leads_to[result.requested] = [excerpt.url for excerpt in result.excerpts]
                for excerpt in result.excerpts:
                    self._add_excerpt(researcher, excerpt)
            case entries.Unreadable():
                self.unreadable[result.requested] = result.error
            case entries.Finished():
                researcher.finished = True
        if isinstance(result, entries.Read | entries.Unreadable):
            researcher.tried.add(result.requested)
            researcher.leads.pop(result.requested, None)

    def _add_excerpt(self, researcher: Researcher, excerpt: Excerpt) -> None:
        # Sources are numbered in the order of the calls, never of their answers, which is a race.
        source = SavedSource(len(self.sources) + 1, excerpt.url, excerpt.title, excerpt.text)
        self.sources.setdefault(excerpt.url, source)
        self.leads_to[excerpt.url] = [excerpt.url]
        researcher.shown.setdefault(excerpt.url, []).extend(excerpt.spans)
        if researcher is self.shared and excerpt.spans:
            self.first_reads.append(excerpt)
