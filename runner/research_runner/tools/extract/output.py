"""Collect a file's text and places, and tell its reader when to stop."""

import time
from collections.abc import Iterable

from research_runner.tools.extract.file_dates import plausible_date
from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted
from research_runner.tools.extract.text import links_in
from research_runner.tools.limits import Limits


class Output:
    def __init__(self, limits: Limits) -> None:
        self.length = 0
        self.places: list[tuple[int, str]] = []
        self.links: list[str] = []
        self.truncated = False
        self._parts: list[str] = []
        self._limits = limits
        self._held = self._cells = self._rows = 0
        # Stopping before the hard deadline gives a long file's first part instead of nothing.
        self._stop_at = time.monotonic() + limits.extraction_seconds * 0.6

    def begin(self, place: str) -> None:
        self.places.append((self.length, place))

    def write(self, text: str) -> None:
        self._parts.append(text)
        self.length += len(text)
        self._held = 0

    def write_all(self, lines: Iterable[str]) -> None:
        for line in lines:
            if self.length > self._limits.characters:
                self.truncated = True
                return
            self.write(line)

    def count(self, cells: Iterable[str], rows: int = 1) -> None:
        """Count a table's row toward the limits, although it is written only once the table is complete."""
        self._rows += rows
        for cell in cells:
            self._cells += 1
            self._held += len(cell)

    def must_stop(self) -> bool:
        """Whether a limit is reached. Ask only if there is more to read: True marks the text truncated."""
        limits = self._limits
        stop = (
            self.length + self._held > limits.characters
            or self._cells >= limits.cells
            or self._rows >= limits.rows
            or time.monotonic() > self._stop_at
        )
        self.truncated |= stop
        return stop

    def result(self, title: str = "", dated: str = "") -> Extracted:
        text = "".join(self._parts)
        links = [*self.links[:MOST_CANDIDATE_LINKS], *links_in(text)]
        return Extracted(text, title, links, self.truncated, plausible_date(dated), self.places)
