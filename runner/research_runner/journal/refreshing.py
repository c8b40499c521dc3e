"""What a refresh or a reissue has done so far."""

from dataclasses import dataclass, field

from research_runner.journal import entries


@dataclass
class Refreshing:
    baseline: entries.Baseline
    start: entries.Refresh
    rereads: dict[int, entries.Reread] = field(default_factory=dict)
    """By source number."""
    additions: list[entries.Addition] = field(default_factory=list)
    failed_searches: set[str] = field(default_factory=set)
    report: str | None = None
    """Once it is published, what a follow-up builds on."""
    _leads: dict[str, str] = field(default_factory=dict)
    """By a call's id, the new result that it reads."""
    _was_read: dict[str, bool] = field(default_factory=dict)
    """By each new result that was tried."""
    _saved: list[str] = field(default_factory=list)

    @property
    def new_documents(self) -> list[str]:
        return [*self.start.unconsidered, *self._saved]

    @property
    def unconsidered(self) -> list[str]:
        considered = {url for addition in self.additions for url in addition.urls}
        return [url for url in self.new_documents if url not in considered]

    @property
    def listed(self) -> set[str]:
        """A result stays new until it has been read, or has failed twice."""
        done = (url for url, was_read in self._was_read.items() if was_read or url in self.start.failed_once)
        return {*self.start.listed, *done}

    @property
    def failed_once(self) -> list[str]:
        return sorted(self._was_read.keys() - self.listed)

    def reopen(self) -> None:
        """What could not be reached is tried again."""
        self.rereads = {source: it for source, it in self.rereads.items() if it.lost != "unreachable"}
        self.failed_searches.clear()

    def add(self, entry: entries.Reread | entries.Leads | entries.Addition | entries.Refreshed) -> None:
        match entry:
            case entries.Reread():
                self.rereads[entry.source] = entry
            case entries.Leads():
                self._leads |= {call.id: url for url, call in entry.calls.items()}
            case entries.Addition():
                self.additions.append(entry)
            case entries.Refreshed():
                self.report = entry.text

    def add_result(self, result: entries.ToolResult) -> None:
        if url := self._leads.get(result.call):
            self._was_read[url] = not isinstance(result, entries.Unreadable)
        if isinstance(result, entries.Read):
            self._saved += [excerpt.url for excerpt in result.excerpts if excerpt.fingerprint]
        elif isinstance(result, entries.Searched) and result.outage:
            self.failed_searches.add(result.query)
