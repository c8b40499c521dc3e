"""Collect a file's text and places, and tell its reader when to stop."""

import time
from collections.abc import Iterable
from datetime import date, timedelta

from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted
from research_runner.tools.extract.text import links_in
from research_runner.tools.limits import Limits

# Every file that a library makes from its template carries the template's date.
_TEMPLATE_DATES = {
    "2000-01-01",  # ReportLab
    "2006-08-16",  # PowerPoint
    "2006-09-16",  # Excel
    "2013-01-27",  # python-pptx
    "2013-12-23",  # python-docx
    "2015-06-05",  # Excel
}
_EARLIEST = date(1990, 1, 1)  # before it lie the zeros of various clocks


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
        """A row that is held until its table is complete counts toward the limits already."""
        self._rows += rows
        for cell in cells:
            self._cells += 1
            self._held += len(cell)

    def must_stop(self) -> bool:
        """To be asked when there is more to read: a yes marks the text as truncated."""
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
        return Extracted(text, title, links, self.truncated, _trusted(dated), self.places)


def _trusted(dated: str) -> str:
    try:
        day = date.fromisoformat(dated)
    except ValueError:
        return ""
    is_possible = _EARLIEST <= day <= date.today() + timedelta(days=1)  # it is tomorrow somewhere
    return day.isoformat() if is_possible and day.isoformat() not in _TEMPLATE_DATES else ""
