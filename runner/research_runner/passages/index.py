"""Pick the passages of a page that bear on a question or a claim."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from research_core.prose.scripts import fold
from research_core.prose.sentences import Span
from research_runner.passages import numbers, ranking
from research_runner.passages.page_numbers import PageNumbers
from research_runner.passages.units import LONGEST, Units
from research_runner.passages.words import word_terms

_NEAR = 1500  # characters; a heading further above a unit is not shown with it
_SHORTEST = 20  # characters of room that are worth filling
_MOST_MISFITS = 200  # units that are too long for the room left, before giving up
_LARGE = 100_000  # characters
_REMEMBERED_CELLS = 20_000


def select(text: str, query: str, *, limit: int, skip: Collection[Span] = ()) -> list[Span]:
    """The spans that bear most on `query`: in page order, outside `skip`, `limit` characters in all."""
    if limit <= 0:
        return []
    wanted = terms(query)
    return Index(text, wanted, longest=min(max(limit, _SHORTEST), LONGEST)).select(
        wanted, limit=limit, skip=skip
    )


def terms(query: str) -> frozenset[str]:
    values = (value for number in numbers.stated(query) for value in number.values)
    return frozenset((*word_terms(fold(query)), *values))


class Index:
    """Where a page has each of the wanted terms. Keeping only those makes even a huge page cheap."""

    def __init__(self, text: str, wanted: Collection[str], *, longest: int = LONGEST) -> None:
        self.text = text
        self.units = Units(text, longest)
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        wanted = frozenset(wanted)
        page_numbers = PageNumbers(wanted) if any(term.startswith("#") for term in wanted) else None

        def found_in(piece: str) -> frozenset[str]:
            if page_numbers and (plain := page_numbers.terms_of_bare_number(piece.strip())):
                return wanted.intersection(plain)
            folded = fold(piece)
            return wanted.intersection(
                chain(word_terms(folded), page_numbers.terms_in(piece, folded) if page_numbers else ())
            )

        # A large table's cells repeat, so each is read once.
        in_cell, is_large = lru_cache(_REMEMBERED_CELLS)(found_in), len(text) > _LARGE
        for unit, (start, end) in enumerate(zip(self.units.starts, self.units.ends, strict=True)):
            piece = text[start:end]
            is_row = is_large and piece.startswith("|")
            for term in set(chain(*map(in_cell, piece.split("|")))) if is_row else found_in(piece):
                self._postings[term].append(unit)

    def found(self, wanted: Iterable[str], within: Iterable[Span] | None = None) -> set[str]:
        """The terms that are on the page, or in the given spans of it."""
        present = {term for term in wanted if term in self._postings}
        if within is None:
            return present
        ranges = [self._overlapping(span) for span in within]
        return {term for term in present if any(self._has(term, units) for units in ranges)}

    def select(self, wanted: Iterable[str], *, limit: int, skip: Collection[Span] = ()) -> list[Span]:
        if not skip and len(self.text) <= limit:
            return [(0, len(self.text))] if self.text.strip() else []
        choice = _Choice(self.units, limit, {unit for span in skip for unit in self._overlapping(span)})
        ranked = []
        for unit, _ in self.ranked(wanted, choice.barred):
            if choice.take(unit):
                ranked.append(unit)
                if self.text.startswith("|", self.units.starts[unit]) or len(ranked) <= 3:
                    choice.take(self._header(unit))
            if choice.full:
                break
        for unit in self._filler(ranked):
            if choice.full:
                break
            choice.take(unit)
        return choice.spans()

    def window(self, wanted: Iterable[str], *, limit: int) -> tuple[Span, Span] | None:
        """The one stretch of at most `limit` characters that bears most on the terms, and its best unit."""
        gains = dict(self.ranked(wanted))
        if not gains:
            return None
        starts, ends, order = self.units.starts, self.units.ends, sorted(gains)
        # Squared, so that many weak matches do not outweigh the one sentence that says it.
        squares = [gains[unit] ** 2 for unit in order]
        stretches = (
            (at, bisect_right(order, starts[first] + limit, at + 1, key=ends.__getitem__))
            for at, first in enumerate(order)
        )
        low, high = max(stretches, key=lambda it: sum(squares[it[0] : it[1]]))
        best = order[low:high]
        return (starts[best[0]], ends[best[-1]]), self.units.span(max(best, key=gains.__getitem__))

    def ranked(self, wanted: Iterable[str], barred: Collection[int] = ()) -> Iterator[tuple[int, float]]:
        """The units that bear most on the terms, each with its score, best first."""
        postings = {term: self._postings[term] for term in sorted(self.found(wanted))}
        return ranking.ranked(self.units, postings, barred)

    def _filler(self, chosen: list[int]) -> Iterator[int]:
        """What to show once the matches run out: their surroundings, or else a sample of the whole page."""
        count = len(self.units)
        if chosen:
            for distance in range(1, 4):
                yield from (unit + side for unit in chosen for side in (distance, -distance))
        else:
            starts = range(0, count, max(1, count // 6))
            yield from (start + offset for offset in range(min(starts.step, 50)) for start in starts)
        yield from range(count)

    def _header(self, unit: int) -> int:
        """The table header or nearby heading to show with a unit, or -1."""
        header, starts = self.units.headers[unit], self.units.starts
        useful = header >= 0 and (self.text[starts[header]] == "|" or starts[unit] - starts[header] < _NEAR)
        return header if useful else -1

    def _overlapping(self, span: Span) -> range:
        return range(bisect_right(self.units.ends, span[0]), bisect_left(self.units.starts, span[1]))

    def _has(self, term: str, units: range) -> bool:
        postings = self._postings[term]
        at = bisect_left(postings, units.start)
        return at < len(postings) and postings[at] < units.stop


class _Choice:
    """Units taken so far. Neighbours become one span, so the space between them counts too."""

    def __init__(self, units: Units, room: int, barred: set[int]) -> None:
        self.units, self.room, self.barred = units, room, barred
        self._taken: set[int] = set()
        self._misfits = 0

    @property
    def full(self) -> bool:
        return self.room < _SHORTEST or self._misfits > _MOST_MISFITS

    def take(self, unit: int) -> bool:
        if not 0 <= unit < len(self.units) or unit in self._taken or unit in self.barred:
            return False
        start, end = self.units.span(unit)
        if unit - 1 in self._taken and self._touches_next(unit - 1):
            start = self.units.ends[unit - 1]
        if unit + 1 in self._taken and self._touches_next(unit):
            end = self.units.starts[unit + 1]
        if end - start > self.room:
            self._misfits += 1
            return False
        self.room -= end - start
        self._taken.add(unit)
        return True

    def spans(self) -> list[Span]:
        spans: list[Span] = []
        for unit in sorted(self._taken):
            start, end = self.units.span(unit)
            if unit - 1 in self._taken and self._touches_next(unit - 1):
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def _touches_next(self, unit: int) -> bool:
        return self.units.starts[unit + 1] - self.units.ends[unit] <= 4
