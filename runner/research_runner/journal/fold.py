"""What a run knows, folded from its journal. Pure, so every attempt arrives at the same knowledge.

Researchers and calls finish in any order, so nothing that reaches a request or the report depends on it.
"""

from dataclasses import dataclass
from functools import cached_property

from research_core.document import is_file
from research_core.prose.sentences import Span
from research_runner.journal import entries, refresh_entries
from research_runner.journal.calls import Call, in_order
from research_runner.journal.entries import SHARED, Entry, Excerpt, ToolResult
from research_runner.journal.library import Library
from research_runner.journal.refreshing import Refreshing
from research_runner.journal.researcher import Researcher
from research_runner.passages.sections import merged

# A researcher is stopped after this many turns in a row that bring nothing new.
_PATIENCE = 3
_PATIENCE_WITHOUT_PAGES = 6


@dataclass(frozen=True)
class SavedSource:
    id: int
    url: str
    title: str


class Knowledge:
    def __init__(self) -> None:
        self.thread = ""
        self.prompt: str | None = None
        self.earlier_prompt: str | None = None
        self.earlier_report = ""
        self.plan: entries.Plan | None = None
        self.researchers = [Researcher(0)]
        self.shared = Researcher(SHARED)
        self.first_reads: list[Excerpt] = []
        self.open_calls: dict[str, tuple[int, Call]] = {}
        """By id, each call that awaits its result, with its researcher."""
        self.turns = 0
        self.queries: set[str] = set()
        self.offered: set[str] = set()
        """The URLs of all search results, and the keys of those from MCP servers."""
        self.titles: dict[str, str] = {}
        """The title of every saved document, by address."""
        self.excluded: set[str] = set()
        """The saved documents that this task's rules forbid."""
        self.leads_to: dict[str, list[str]] = {}
        """For each address or tool call that was read, the documents that it gave."""
        self.library = Library()
        self.problems = entries.Problems()
        """What the status was last told."""
        self.baseline: refresh_entries.Baseline | None = None
        """A report to revise, until the work on it has begun."""
        self.refreshing: Refreshing | None = None
        self._numbered: dict[str, None] = {}
        """The documents whose source numbers are final, in their order."""
        self._is_numbered_as_read = True
        self._batches: dict[int, dict[str, ToolResult | None]] = {}
        """By researcher, the results of the calls that it is waiting for, in the order of the calls."""
        self._reopen()

    def _reopen(self) -> None:
        """Forget what a return to research outdates: failures worth retrying, drafts and verdicts."""
        self.answered: dict[str, entries.Searched] = {}
        self.outage: str | None = None
        self.unreadable: dict[str, str] = {}
        self.library.faults.clear()
        self.withheld: list[str] = []
        self.last_turn: entries.Turn | None = None
        self.budget_stop: entries.BudgetStop | None = None
        self.writings: list[entries.Writing] = []
        self.judgements: dict[str, entries.Judgement | None] = {}
        self.mended: dict[int, str | None] | None = None

    @cached_property
    def sources(self) -> dict[str, SavedSource]:
        """What may be cited, numbered as if the researchers had taken turns. Final once research is over."""
        numbered = enumerate(self._in_order(), 1)
        return {url: SavedSource(n, url, self.titles[url]) for n, url in numbered if url not in self.excluded}

    @property
    def citable(self) -> list[int]:
        """The numbers of `sources`."""
        return [source.id for source in self.sources.values()]

    @property
    def refresh(self) -> Refreshing:
        """The refresh in progress, for code that runs only during one."""
        assert self.refreshing
        return self.refreshing

    @property
    def numbered(self) -> list[str]:
        """Every saved document in the order of the source numbers, the excluded ones too."""
        return list(self._in_order())

    @property
    def pages(self) -> int:
        return len(self.titles) - len(self.excluded)

    @property
    def files(self) -> dict[str, str]:
        """The titles of the user's files that may be cited, by address."""
        return {url: title for url, title in self.titles.items() if is_file(url) and url not in self.excluded}

    @property
    def has_begun(self) -> bool:
        """Whether any call has been made for this question."""
        answered = [*self.shared.tried, *filter(None, self._batches.get(SHARED, {}).values())]
        return bool(answered) or any(researcher.exchanges for researcher in self.researchers)

    @property
    def round(self) -> int:
        return self.researchers[-1].round

    def researcher(self, number: int) -> Researcher:
        return self.shared if number == SHARED else self.researchers[number]

    def calls_of(self, researcher: Researcher) -> list[Call]:
        """The researcher's calls that await their results."""
        return [call for whose, call in self.open_calls.values() if whose == researcher.id]

    def batch_size(self, researcher: Researcher) -> int:
        """How many calls the researcher made together, including those that have been answered."""
        return len(self._batches[researcher.id])

    def url_of(self, number: int) -> str | None:
        return next((source.url for source in self.sources.values() if source.id == number), None)

    def source_ids(self) -> dict[str, int]:
        """The source number of each address that led to exactly one source."""
        ids = {url: source.id for url, source in self.sources.items()}
        return {asked: ids[to[0]] for asked, to in self.leads_to.items() if len(to) == 1 and to[0] in ids}

    def shown(self, url: str) -> list[Span]:
        """What any researcher saw of a document, for this question."""
        return merged(span for it in (self.shared, *self.researchers) for span in it.shown.get(url, []))

    def has_read(self, researcher: Researcher) -> bool:
        urls = (*researcher.shown, *(excerpt.url for excerpt in self.first_reads))
        return any(url not in self.withheld and url not in self.excluded for url in urls)

    def active(self) -> list[Researcher]:
        """The researchers that have not finished, and have not been stopped for making no progress."""

        def patience(researcher: Researcher) -> int:
            return _PATIENCE if self.has_read(researcher) else _PATIENCE_WITHOUT_PAGES

        return [it for it in self.researchers if not it.finished and it.idle_turns < patience(it)]

    def add(self, entry: Entry) -> None:
        self._add(entry)
        vars(self).pop("sources", None)  # drop the cached property

    def _add(self, entry: Entry) -> None:
        match entry:
            case entries.File():
                self.library.add_file(entry)
                if entry.url:
                    self.titles.setdefault(entry.url, entry.title)
                    self.leads_to[entry.url] = [entry.url]
            case entries.Listed():
                self.library.listings[entry.server] = entry
            case entries.Problems():
                self.problems = entry
            case entries.Question():
                self._numbered = self._in_order()
                self.earlier_prompt, self.prompt = self.prompt, entry.prompt
                self.earlier_report, self.plan, self.refreshing = entry.earlier_report, None, None
                self._start_afresh(entry)
            case refresh_entries.Baseline():
                self.baseline = entry
            case refresh_entries.Refresh():
                self._add_refresh(entry)
            case refresh_entries.Reread():
                self.refresh.add(entry)
                self.library.add_reread(entry)
            case refresh_entries.Leads():
                self.refresh.add(entry)
                self._open(SHARED, list(in_order(entry.calls).values()))
            case refresh_entries.Addition() | refresh_entries.Outage() | refresh_entries.Refreshed():
                self.refresh.add(entry)
            case entries.Reopening():
                self._add_reopening(entry)
            case entries.Plan():
                self._add_plan(entry)
            case entries.Review():
                self._add_researchers(entry.gaps, self.round + 1)
            case entries.Turn():
                researcher = self.researchers[entry.researcher]
                researcher.add_turn(entry, has_read=self.has_read(researcher))
                self.turns, self.last_turn = self.turns + 1, entry
                self._open(entry.researcher, entry.calls)
            case entries.Withheld():
                self.withheld = sorted({*self.withheld, entry.url})
            case entries.BudgetStop():
                self.budget_stop = self.budget_stop or entry
                if self.refreshing:
                    self.refreshing.add(entry)
            case entries.Writing():
                self.writings.append(entry)
            case entries.Judged():
                self.judgements |= entry.claims
            case entries.Mended():
                self.mended = (self.mended or {}) | entry.claims
            case entries.Outlined():
                pass  # only its own step needs it
            case _:
                self._add_result(entry)

    def _in_order(self) -> dict[str, None]:
        if self._is_numbered_as_read:  # by an earlier release, whose draft may cite those numbers
            return dict.fromkeys(self.titles)
        turns = {(it.round, n, it.id): turn for it in self.researchers for n, turn in enumerate(it.exchanges)}
        read = (excerpt.url for place in sorted(turns) for excerpt in turns[place].excerpts)
        return dict.fromkeys([*self._numbered, *self.shared.labels, *read, *self.titles])

    def _start_afresh(self, entry: entries.Question | refresh_entries.Refresh) -> None:
        self.shared = Researcher(SHARED, labels={url: n for n, url in enumerate(self._numbered, 1)})
        self.researchers = [Researcher(0, labels=dict(self.shared.labels))]
        self.first_reads, self.open_calls, self._batches, self.baseline = [], {}, {}, None
        self._resume(entry)

    def _add_refresh(self, entry: refresh_entries.Refresh) -> None:
        # A later refresh's fork has this entry without its baseline, which it does not need.
        self.refreshing = Refreshing(self.baseline or refresh_entries.Baseline(), entry)
        self.titles = {document.url: document.title for document in entry.documents}
        self.leads_to = entry.aliases | {url: [url] for url in self.titles}
        self._numbered, self._is_numbered_as_read = dict.fromkeys(self.titles), False
        self.queries, self.offered, self.earlier_report = set(entry.searches), set(entry.listed), ""
        self.library.restore(entry)
        self._start_afresh(entry)

    def _add_reopening(self, entry: entries.Reopening) -> None:
        self.refreshing = self.refreshing if entry.goes_on_refreshing else None
        if self.refreshing:
            self.refreshing.reopen(entry)
            self._numbered = dict.fromkeys(entry.numbered or self._numbered)
        if self.writings:  # a draft cites the source numbers, so they are now fixed
            self._numbered = self._in_order()
        for researcher in self.active() or [it for it in self.researchers if it.round == 0]:
            researcher.finished, researcher.idle_turns = False, 0
            researcher.tried.clear()
        if entry.earlier_report is not None:
            self.earlier_report = entry.earlier_report
        for call in entry.dropped:
            del self.open_calls[call], self._batches[SHARED][call]
        self._resume(entry)

    def _resume(self, entry: entries.Question | entries.Reopening | refresh_entries.Refresh) -> None:
        if entry.thread != self.thread:
            self.thread, self.turns = entry.thread, 0
            for researcher in self.researchers:
                researcher.paid_from = len(researcher.exchanges)
        self.excluded = set(entry.excluded)
        self._reopen()
        self._open(SHARED, entry.calls)
        self._close_if_answered(self.shared)

    def _add_plan(self, plan: entries.Plan) -> None:
        is_the_same = plan.refusal and self.plan and self.plan.parallel == plan.parallel
        self.plan = plan
        if plan.parallel and not is_the_same:
            self._numbered, self.researchers = self._in_order(), []
            self._add_researchers(plan.questions, 0)
            self.open_calls = {key: call for key, call in self.open_calls.items() if call[0] == SHARED}
            self._batches = {whose: batch for whose, batch in self._batches.items() if whose == SHARED}

    def _add_researchers(self, questions: list[str], round: int) -> None:
        for question in questions:
            self.researchers.append(
                Researcher(len(self.researchers), question, dict(self.shared.labels), round)
            )

    def _open(self, researcher: int, calls: list[Call]) -> None:
        self.open_calls |= {call.id: (researcher, call) for call in calls}
        self._batches.setdefault(researcher, {}).update(dict.fromkeys(call.id for call in calls))

    def _add_result(self, result: ToolResult) -> None:
        _, call = self.open_calls.pop(result.call)
        self.library.add_result(result, call)
        if self.refreshing:
            self.refreshing.add_result(result, call)
        match result:
            case entries.Searched(outage=None):
                self.queries.add(result.query)
                self.answered[result.query.casefold()] = result
                self.offered.update(it for hit in result.hits for it in (hit.url, hit.key(result.server)))
            case entries.Searched(server=""):
                self.outage = result.outage
            case entries.Read():
                self.leads_to[result.requested] = [excerpt.url for excerpt in result.excerpts]
                for excerpt in result.excerpts:
                    self.titles.setdefault(excerpt.url, excerpt.title)
                    self.leads_to[excerpt.url] = [excerpt.url]
                self._is_numbered_as_read &= result.is_numbered
            case entries.Unreadable(is_server_fault=False):  # a server may be back when it is next asked
                self.unreadable[result.requested] = result.error
        self._batches[result.researcher][result.call] = result
        self._close_if_answered(self.researcher(result.researcher))

    def _close_if_answered(self, researcher: Researcher) -> None:
        """A researcher gets its results together, in the order of its calls."""
        if self.calls_of(researcher):
            return
        for result in filter(None, self._batches.pop(researcher.id, {}).values()):
            researcher.add_result(result)
            if researcher is not self.shared:
                researcher.exchanges[-1].results[result.call] = result
            elif isinstance(result, entries.Read):
                self.first_reads += [excerpt for excerpt in result.excerpts if excerpt.spans]
                for excerpt in result.excerpts:
                    for other in self.researchers:
                        other.label(excerpt.url)
