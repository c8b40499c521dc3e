"""What a refresh or a reissue has done so far."""

from dataclasses import dataclass, field

from research_core.document import is_file
from research_runner.journal import entries, refresh_entries
from research_runner.journal.calls import Call

_Entry = (
    refresh_entries.Reread
    | refresh_entries.Leads
    | refresh_entries.Addition
    | entries.BudgetStop
    | refresh_entries.Outage
    | refresh_entries.Refreshed
)


@dataclass
class Refreshing:
    baseline: refresh_entries.Baseline
    start: refresh_entries.Refresh
    rereads: dict[int, refresh_entries.Reread] = field(default_factory=dict)
    """By source number."""
    additions: list[refresh_entries.Addition] = field(default_factory=list)
    failed_searches: set[str] = field(default_factory=set)
    was_cut_short: bool = False
    """A budget or an outage kept it from some of its work."""
    published: refresh_entries.Refreshed | None = None
    _leads: dict[str, str] = field(default_factory=dict)
    """By a call's id, the new result that it reads."""
    _was_read: dict[str, bool] = field(default_factory=dict)
    """For each new result that was tried, whether it could be read."""
    _ran_out_of_time: bool = False
    _saved: list[str] = field(default_factory=list)

    @property
    def new_documents(self) -> list[str]:
        return [*self.start.unconsidered, *self._saved]

    @property
    def unconsidered(self) -> list[str]:
        """The new documents that the writer has yet to see."""
        considered = {url for addition in self.additions for url in addition.urls}
        return [url for url in self.new_documents if url not in considered]

    @property
    def listed(self) -> set[str]:
        """The results that are no longer new: each was read, or failed twice before the time ran out."""
        last_try = [] if self._ran_out_of_time else self.start.failed_once
        done = (url for url, was_read in self._was_read.items() if was_read or url in last_try)
        return {*self.start.listed, *done}

    @property
    def failed_once(self) -> list[str]:
        return sorted({*self.start.failed_once, *self._was_read} - self.listed)

    def reopen(self, entry: entries.Reopening) -> None:
        """Forget the sources that could not be reached and the files, so that they are read again."""
        self.rereads = {
            source: it
            for source, it in self.rereads.items()
            if it.lost != "unreachable" and not is_file(it.url)
        }
        self._saved += entry.new_files
        self.failed_searches, self.was_cut_short, self.published = set(), False, None

    def add(self, entry: _Entry) -> None:
        match entry:
            case refresh_entries.Reread():
                self.rereads[entry.source] = entry
            case refresh_entries.Leads():
                self._leads |= {call.id: url for url, call in entry.calls.items()}
            case refresh_entries.Addition():
                self.additions.append(entry)
            case entries.BudgetStop(resource="time"):
                self.was_cut_short = self._ran_out_of_time = True
            case entries.BudgetStop() | refresh_entries.Outage():
                self.was_cut_short = True
            case refresh_entries.Refreshed():
                self.published = entry

    def add_result(self, result: entries.ToolResult, call: Call) -> None:
        if (url := self._leads.get(result.call)) and not result.is_server_fault:
            self._was_read[url] = not isinstance(result, entries.Unreadable)
        match result:
            case entries.Read():
                self._saved += [excerpt.url for excerpt in result.excerpts if excerpt.fingerprint]
            case entries.Searched() if result.outage:
                self.failed_searches.add(result.query)
            case entries.Refused():  # as when a server's tool is gone, or takes other arguments now
                asked, searches = (call.name, call.arguments), self.start.searches.items()
                self.failed_searches |= {query for query, it in searches if (it.name, it.arguments) == asked}
