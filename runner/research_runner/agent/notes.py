"""What a run knows, folded from its transcript. Pure, so every attempt arrives at the same notes."""

from dataclasses import dataclass, field

from research_runner.agent import entries
from research_runner.agent.entries import SHARED, Call, Entry, Read, ToolResult

# Turns in a row with nothing new, after which a researcher is stopped.
_PATIENCE = 3
_PATIENCE_WITHOUT_PAGES = 6


@dataclass
class Exchange:
    turn: entries.Turn
    results: dict[str, ToolResult] = field(default_factory=dict)


@dataclass
class Branch:
    """One researcher."""

    id: int
    question: str | None = None
    """Its part of the prompt, in a deep task."""
    exchanges: list[Exchange] = field(default_factory=list)
    shown: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """By page, the spans that it has seen."""
    tried: set[str] = field(default_factory=set)
    """The queries and URLs that it has asked for."""
    leads: dict[str, None] = field(default_factory=dict)
    """The search results that it has not opened."""
    idle: int = 0
    finished: bool = False


@dataclass
class SavedSource:
    id: int
    url: str
    title: str
    excerpt: str


class Notes:
    def __init__(self) -> None:
        self.thread = ""
        self.prompt: str | None = None
        self.earlier_prompt: str | None = None
        self.plan: entries.Plan | None = None
        self.branches = [Branch(0)]
        self.shared = Branch(SHARED)
        self.first_reads: list[Read] = []
        self.open_calls: dict[str, tuple[int, Call]] = {}
        self.call_ids: set[str] = set()
        self.steps = 0
        self.queries: set[str] = set()
        self.offered: set[str] = set()
        """The URLs of all search results."""
        self.sources: dict[str, SavedSource] = {}
        self.aliases: dict[str, str] = {}
        """From each URL that led to a saved page, to that page's."""
        self._begin_round()

    def _begin_round(self) -> None:
        self.answered: dict[str, entries.Searched] = {}
        self.outage: str | None = None
        self.unreadable: dict[str, str] = {}
        self.cut: entries.Cut | None = None
        self.writings: list[entries.Writing] = []
        self.verdicts: dict[str, entries.Judgement | None] = {}

    def branch(self, number: int) -> Branch:
        return self.shared if number == SHARED else self.branches[number]

    def source_ids(self) -> dict[str, int]:
        """By each URL that led to a saved page."""
        return {alias: self.sources[url].id for alias, url in self.aliases.items()}

    def has_read(self, branch: Branch) -> bool:
        return bool(branch.shown or self.first_reads)

    def active(self) -> list[Branch]:
        def patience(branch: Branch) -> int:
            return _PATIENCE if self.has_read(branch) else _PATIENCE_WITHOUT_PAGES

        return [branch for branch in self.branches if not branch.finished and branch.idle < patience(branch)]

    def add(self, entry: Entry) -> None:
        match entry:
            case entries.Question():
                self.earlier_prompt, self.prompt = self.prompt, entry.prompt
                self.plan, self.branches, self.shared = None, [Branch(0)], Branch(SHARED)
                self.first_reads, self.open_calls = [], {}
                self._resume(entry)
            case entries.Reopening():
                for branch in self.active() or self.branches:
                    branch.finished, branch.idle = False, 0
                    branch.tried.clear()
                self._resume(entry)
            case entries.Plan():
                self.plan = entry
                if entry.parallel:
                    self.branches = [Branch(n, question) for n, question in enumerate(entry.questions)]
                    self.open_calls = {
                        key: call for key, call in self.open_calls.items() if call[0] == SHARED
                    }
            case entries.Turn():
                self._add_turn(entry)
            case entries.Cut():
                self.cut = self.cut or entry
            case entries.Writing():
                self.writings.append(entry)
            case entries.Verdicts():
                self.verdicts |= entry.claims
            case _:
                self._add_result(entry)

    def _resume(self, entry: entries.Question | entries.Reopening) -> None:
        if entry.thread != self.thread:
            self.thread, self.steps = entry.thread, 0
        self._begin_round()
        self._open(SHARED, entry.calls)

    def _open(self, branch: int, calls: list[Call]) -> None:
        self.open_calls |= {call.id: (branch, call) for call in calls}
        self.call_ids.update(call.id for call in calls)

    def _add_turn(self, turn: entries.Turn) -> None:
        branch = self.branches[turn.branch]
        branch.exchanges.append(Exchange(turn))
        branch.idle += 1
        # Having read, a model that answers in prose thinks that it is done.
        branch.finished = bool(turn.text and not turn.calls and self.has_read(branch))
        self.steps += 1
        self._open(turn.branch, turn.calls)

    def _add_result(self, result: ToolResult) -> None:
        del self.open_calls[result.call]
        branch = self.branch(result.branch)
        if branch is not self.shared:
            branch.exchanges[-1].results[result.call] = result
        if result.news:
            branch.idle = 0
        match result:
            case entries.Searched(outage=None):
                self.queries.add(result.query)
                self.answered[result.query.casefold()] = result
                self.offered.update(hit.url for hit in result.hits)
                branch.tried.add(result.query.casefold())
                branch.leads |= {hit.url: None for hit in result.hits if hit.url not in branch.tried}
            case entries.Searched():
                self.outage = result.outage
            case entries.Read():
                self._add_read(branch, result)
            case entries.Unreadable():
                self.unreadable[result.requested] = result.error
            case entries.Finished():
                branch.finished = True
        if isinstance(result, entries.Read | entries.Unreadable):
            branch.tried.add(result.requested)
            branch.leads.pop(result.requested, None)

    def _add_read(self, branch: Branch, read: Read) -> None:
        # Sources are numbered in the order of the calls, never of their answers, which is a race.
        source = SavedSource(len(self.sources) + 1, read.url, read.title, read.excerpt)
        self.sources.setdefault(read.url, source)
        self.aliases |= {read.requested: read.url, read.url: read.url}
        branch.shown.setdefault(read.url, []).extend(read.spans)
        if branch is self.shared and read.spans:
            self.first_reads.append(read)
