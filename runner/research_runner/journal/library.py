"""What a thread knows of its sources, beyond what its researchers did with them."""

from dataclasses import dataclass, field
from datetime import date

from research_runner.journal import entries, refresh_entries
from research_runner.journal.calls import Call, in_order


@dataclass
class Library:
    files: dict[tuple[str, str], entries.File] = field(default_factory=dict)
    """The latest version of each file, by its origin and name."""
    last_read: dict[tuple[str, str], entries.File] = field(default_factory=dict)
    """The latest version of each file whose text was saved."""
    private: set[str] = field(default_factory=set)
    """The saved documents that came from a file or an MCP server."""
    by_fingerprint: dict[str, str] = field(default_factory=dict)
    truncated: set[str] = field(default_factory=set)
    dates: dict[str, date] = field(default_factory=dict)
    """The publication dates that search results gave, by URL."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each thing that was asked for could not be read, the last time that it was tried."""
    listings: dict[str, entries.Listed] = field(default_factory=dict)
    """The tools that each MCP server listed."""
    faults: dict[str, str] = field(default_factory=dict)
    """By MCP server, one way in which it has failed since the research was last opened."""
    searches: dict[str, Call] = field(default_factory=dict)
    """By query, a call that was answered, so that a refresh can repeat it."""
    server_calls: dict[str, Call] = field(default_factory=dict)
    """By each document that an MCP server gave, the call that got it."""

    def restore(self, start: refresh_entries.Refresh) -> None:
        documents = start.documents
        self.private |= {it.url for it in documents if it.is_private}
        self.truncated = {it.url for it in documents if it.truncated}
        self.by_fingerprint = {it.fingerprint: it.url for it in reversed(documents) if it.fingerprint}
        self.server_calls = {it.url: it.call for it in documents if it.call}
        self.searches, self.failures = in_order(start.searches), {}

    def add_reread(self, reread: refresh_entries.Reread) -> None:
        if reread.fingerprint:
            others = {digest: url for digest, url in self.by_fingerprint.items() if url != reread.url}
            self.by_fingerprint = {reread.fingerprint: reread.url} | others

    def add_file(self, file: entries.File) -> None:
        self.files[file.origin, file.name] = file
        if file.url:
            self.last_read[file.origin, file.name] = file
            self.private.add(file.url)
            self.by_fingerprint[file.fingerprint] = file.url

    def add_result(self, result: entries.ToolResult, call: Call) -> None:
        bare = Call(id="", name=call.name, arguments=call.arguments)
        match result:
            case entries.Searched():
                if not result.outage:
                    self.searches.setdefault(result.query, bare)
                self.dates |= {hit.url: hit.published for hit in result.hits if hit.published}
                self._add_fault(result, result.outage or "")
            case entries.Unreadable():
                self.failures[result.requested] = result.error
                self._add_fault(result, result.error)
            case entries.Read():
                self.failures.pop(result.requested, None)
                self.truncated.update(it.url for it in result.excerpts if it.truncated)
                self.private.update(it.url for it in result.excerpts if result.server)
                self.by_fingerprint |= {it.fingerprint: it.url for it in result.excerpts if it.fingerprint}
                if result.server:
                    self.server_calls |= {it.url: bare for it in result.excerpts if it.fingerprint}

    def _add_fault(self, result: entries.Result, why: str) -> None:
        if result.is_server_fault:  # the first in sort order, whichever call ended first
            self.faults[result.server] = min(why, self.faults.get(result.server, why))
