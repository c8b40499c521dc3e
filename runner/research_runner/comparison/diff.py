"""Match the units of a page's old text with those of its new text.

A unit is the same in both if it has the same key in the same place: under the same headings and table
header. Only headings that both texts have make a place, since one extractor keeps what another drops.
difflib would call a row that moved a change, and miss one that now stands under another heading.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from research_core.prose.scripts import fold
from research_runner.comparison import stamps
from research_runner.comparison.page import Unit
from research_runner.comparison.version import Version

MOST_COPIES = 10  # of one passage on a page


class Diff:
    def __init__(self, before: list[Unit], after: list[Unit]) -> None:
        first, second = ({it.key for it in units if it.kind == "heading"} for units in (before, after))
        self.shared_headings = first & second
        self.old, self.new = Version(before, self.shared_headings), Version(after, self.shared_headings)
        self.added, self.removed = self.new.surplus(self.old), self.old.surplus(self.new)
        self._removed_shapes = {self.old.shape(it) for it in self.removed}
        self._added_shapes = {self.new.shape(it) for it in self.added}

    def is_revised(self, unit: Unit) -> bool:
        """Whether the other text has a changed unit that differs from this one only in figures or dates."""
        if unit in self.old.identity:
            return self.old.shape(unit) in self._added_shapes
        return self.new.shape(unit) in self._removed_shapes

    def counterpart(self, unit: Unit) -> Unit | None:
        """The same unit on the new page, unless a heading above it was reworded or warns of something."""
        identity = self.old.identity[unit]
        before, after = self.old.copies[identity], self.new.copies.get(identity, [])
        if len(after) < len(before):
            return None
        now = after[bisect_left(before, unit.start, key=lambda it: it.start)]
        for heading in self.new.own_headings[now]:
            is_dated = heading.level > 1 and re.search(r"\b(?:19|20)\d\d\b", heading.text)
            if self.old.own_headings[unit] or is_dated or stamps.is_label(fold(heading.text)):
                return None
        return now

    def has_same_context(self, unit: Unit, now: Unit, compares: bool) -> bool:
        """Whether what a unit depends on is unchanged: its table, its list, or a short line's neighbours.

        If the claim `compares` entries, the figures of the other entries count too.
        """
        old, new = self.old, self.new
        if unit.is_listed and old.entries(unit.block, compares) != new.entries(now.block, compares):
            return False
        if unit.is_stamp or now.is_stamp or unit.kind in ("row", "heading"):
            return True
        for step in (-1, 1):
            was, other = old.neighbour(unit, step), new.neighbour(now, step)
            if unit.kind == "fragment":
                lines = {it.key if it and it.kind == "fragment" else "" for it in (was, other)}
                is_same = len(lines) == 1
            elif not (was and other):
                continue
            elif was.is_listed and step > 0 and unit.text.endswith((":", "：")):
                is_same = old.entries(was.block, compares) == new.entries(other.block, compares)
            else:  # two labels that swap places change what is said of each
                are_labels = was.kind == other.kind and was.kind in ("fragment", "item")
                is_moved = was.key != other.key and was not in self.removed and other not in self.added
                is_same = not (are_labels and is_moved)
            if not is_same:
                return False
        return True

    def replacements(self, unit: Unit) -> Iterator[Unit]:
        """What shows how an old unit changed: its new words, or its new heading or table header."""
        old, new = self.old, self.new
        if self.counterpart(unit):
            return
        for now in self._new_by_words.get(old.shape(unit)[2], [])[:MOST_COPIES]:
            header = new.blocks[now.block][:1] if now.kind == "row" else []
            if now.key == unit.key or now in self.added:
                yield from [now, *header, *new.own_headings[now], *new.heading_above(now)]
        for step in (-1, 1):
            if anchor := next(filter(None, map(self.counterpart, old.beside(unit, step))), None):
                yield from takewhile(self.added.__contains__, new.beside(anchor, -step))

    def new_entries(self, unit: Unit) -> list[Unit]:
        """What was added to a unit's list or table. Entries with only new figures come last."""
        entries = (it for it in self.new.blocks[unit.block] if it in self.added)
        return sorted(entries, key=self.is_revised)

    @cached_property
    def _new_by_words(self) -> dict[str, list[Unit]]:
        """The new text's units by their words, without figures and wherever they stand."""
        found = defaultdict(list)
        for unit in self.new.units:
            found[self.new.shape(unit)[2]].append(unit)
        return found
