"""One of the two texts of a source, with the place of each of its units."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from research_runner.comparison import stamps
from research_runner.comparison.page import Unit, key_of

REACH = 30  # units on each side of a passage, however long its paragraph

Identity = tuple[int, str, str]
"""A hash of the headings above a unit, its header and its key."""


class Version:
    def __init__(self, units: list[Unit], shared: set[str]) -> None:
        self.units, self._shared = units, shared
        self.body = [unit for unit in units if not unit.is_stamp]
        self.identity: dict[Unit, Identity] = {}
        self.copies: dict[Identity, list[Unit]] = defaultdict(list)
        self.own_headings: dict[Unit, list[Unit]] = {}
        """For each unit, the headings above it that the other version lacks."""
        self.blocks: dict[int, list[Unit]] = defaultdict(list)
        above: list[Unit] = []
        common: list[Unit] = []
        own: list[Unit] = []
        place = hash(())
        for unit in units:
            if unit.kind == "heading" and not unit.is_stamp:
                above = [*(it for it in above if it.level < unit.level), unit]
                own = [it for it in above if it.key not in shared]
                if unit.key in shared:
                    common = [*(it for it in common if it.level < unit.level), unit]
                    place = hash(tuple(it.key for it in common))
            self.identity[unit], self.own_headings[unit] = (place, unit.header, unit.key), own
            self.copies[self.identity[unit]].append(unit)
            self.blocks[unit.block].append(unit)
        self.headings = [unit for unit in self.body if unit.kind == "heading"]
        self.title_at = next((it.start for it in self.headings[:1] if it.level == 1), 0)
        """Where the page's title starts. The text before it is the site's banner."""
        self.shape = cache(self._shape)
        self.entries = cache(self._entries)

    def _shape(self, unit: Unit) -> Identity:
        """A unit's identity without its figures and dates."""
        return *self.identity[unit][:2], key_of(stamps.without_figures(unit.text))

    def _entries(self, block: int, with_figures: bool) -> int:
        """A hash of what a list or table holds, in any order."""
        kept = [it for it in self.blocks[block] if not it.is_stamp] or self.blocks[block]
        return hash(tuple(sorted(it.key if with_figures else self.shape(it)[2] for it in kept)))

    def beside(self, unit: Unit, step: int) -> Iterator[Unit]:
        """The units before or after it, nearest first."""
        at = (bisect_right if step > 0 else bisect_left)(self.body, unit.start, key=lambda it: it.start)
        return iter(self.body[at : at + REACH] if step > 0 else self.body[max(at - REACH, 0) : at][::-1])

    def neighbour(self, unit: Unit, step: int) -> Unit | None:
        kept = (it for it in self.beside(unit, step) if it.kind != "heading" or it.key in self._shared)
        return next(kept, None)

    def heading_above(self, unit: Unit) -> list[Unit]:
        at = bisect_left(self.headings, unit.start, key=lambda it: it.start)
        return self.headings[max(at - 1, 0) : at]

    def surplus(self, other: "Version") -> set[Unit]:
        """The units that this version has more often than the other."""
        more = (units for it, units in self.copies.items() if len(units) > len(other.copies.get(it, ())))
        return {unit for units in more for unit in units}
