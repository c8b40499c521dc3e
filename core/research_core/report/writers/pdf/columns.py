"""Fit a table's columns to the page, much as a browser does. Lengths are in points unless called ems."""

from collections.abc import Sequence
from dataclasses import dataclass

PADDING = 4
"""On each side of a cell."""
_TEXT_SIZES = (9, 8, 7)
_WIDEST_WORD = 11  # ems; a wider word, such as a URL, is broken to leave room for the other columns
_WIDEST_LINE = 60  # ems; so that one long cell does not squeeze the other columns


@dataclass(frozen=True)
class Column:
    """Its widest word and its widest cell, in ems."""

    word: float
    line: float

    def least(self, size: float) -> float:
        # Prose needs room for more than one word a line.
        ems = max(min(self.word, _WIDEST_WORD), min(self.line / 4, 7), 1.5)
        return ems * size + 2 * PADDING + 1

    def most(self, size: float) -> float:
        return max(min(self.line, _WIDEST_LINE) * size + 2 * PADDING + 1, self.least(size))


@dataclass(frozen=True)
class Part:
    """Columns that stand side by side."""

    text_size: float
    widths: dict[int, float]
    """By the column's index in the table."""


def fit(columns: Sequence[Column], room: float) -> list[Part]:
    """A table too wide even in small print comes in parts, each of which starts with its first column."""
    for size in _TEXT_SIZES:
        if len(columns) == 1 or sum(it.least(size) for it in columns) <= room:
            return [_part(dict(enumerate(columns)), size, room)]
    size = _TEXT_SIZES[1]
    groups: list[dict[int, Column]] = []
    free = 0.0
    for index, column in enumerate(columns[1:], 1):
        if column.least(size) > free:
            groups.append({0: columns[0]})
            free = room - columns[0].least(size)
        groups[-1][index] = column
        free -= column.least(size)
    return [_part(group, size, room) for group in groups]


def _part(columns: dict[int, Column], size: float, room: float) -> Part:
    least = sum(it.least(size) for it in columns.values())
    most = sum(it.most(size) for it in columns.values())
    if most <= room:
        return Part(size, {index: it.most(size) * room / most for index, it in columns.items()})
    share = (room - least) / (most - least)
    widths = {at: it.least(size) + share * (it.most(size) - it.least(size)) for at, it in columns.items()}
    return Part(size, widths)
