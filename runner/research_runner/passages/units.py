"""Cut a page into the pieces that passages are made of: sentences, rows and lines."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain

from research_core.prose import sentences
from research_core.prose.sentences import Span

LONGEST = 500
# Beyond this many units, neighbours are joined, so that a page of tiny lines costs no more than prose.
_MOST = 60_000
_HEADING = re.compile(r"#{1,6} ")


class Units:
    """A page's units: the span of each, and the unit of the heading or table header above it, or -1."""

    def __init__(self, text: str, longest: int = LONGEST) -> None:
        self.starts, self.ends, self.headers = array("i"), array("i"), array("i")
        shortest = min(len(text) // _MOST, longest // 2)
        heading = table = -1
        fenced = False
        for start, end in _lines(text, shortest if text.count("\n") > 2 * _MOST else 0):
            fenced ^= text.startswith(("```", "~~~"), start)
            row = not fenced and text.startswith("|", start)
            header = table if row and table >= 0 else heading
            first = len(self.starts)
            for piece in _pieces(text, start, end, longest, whole=row or fenced):
                if self.starts and piece[1] - self.starts[-1] <= shortest:
                    self.ends[-1] = piece[1]
                else:
                    self.starts.append(piece[0])
                    self.ends.append(piece[1])
                    self.headers.append(header)
            first = min(first, len(self.starts) - 1)
            table = (table if table >= 0 else first) if row else -1
            if not fenced and _HEADING.match(text, start):
                heading, self.headers[first] = first, -1

    def __len__(self) -> int:
        return len(self.starts)

    def span(self, unit: int) -> Span:
        return self.starts[unit], self.ends[unit]


def _lines(text: str, shortest: int) -> Iterator[Span]:
    """Non-blank lines. Hard-wrapped prose, as in a PDF, is joined, and so are lines below `shortest`."""
    held: Span | None = None
    fenced = False
    for match in re.finditer(f"(?s:.{{0,{shortest}}})[^\n]+", text):
        start, end = sentences.trim(text, *match.span())
        if start == end:
            continue
        fenced ^= text.startswith(("```", "~~~"), start)
        if held and not fenced and start - held[1] <= 2 and text[start].islower() and _is_open(text, held):
            held = (held[0], end)
            continue
        if held:
            yield held
        held = (match.start() if fenced else start, end)
    if held:
        yield held


def _is_open(text: str, line: Span) -> bool:
    return line[1] - line[0] > 40 and text[line[0]] not in "#|" and text[line[1] - 1] not in sentences.STOPS


def _pieces(text: str, start: int, end: int, longest: int, *, whole: bool) -> Iterator[Span]:
    for stop in [end] if whole else chain(sentences.ends(text, start, end), [end]):
        while start < stop:
            cut = stop
            if stop - start > longest:
                low, high = start + longest // 2, start + longest
                cut = max(text.rfind(mark, low, high) for mark in " \n，、") + 1 or high
            first, last = sentences.trim(text, start, cut)
            if first < last:
                yield (start if whole else first), last
            start = cut
