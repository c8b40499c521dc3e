"""Fit a table's columns to the page. Lengths are in twips, twentieths of a point."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from research_core.report import tree
from research_core.report.tree import Block
from research_core.report.writers.docx.languages import EAST_ASIAN
from research_core.text import one_line

PADDING = 90
_CHARACTER, _SMALL_CHARACTER = 100, 84  # a generous average
_LONGEST_WORD, _LONGEST_LINE = 22, 70  # in characters; longer ones are broken
_SHORTEST_WORD = 2  # so that far fewer than Word's 63 columns fit a page
_LONGEST_LABEL = 40
_EMPTY = Block(kind="cell")

Rows = list[list[Block]]


@dataclass(frozen=True)
class Grid:
    rows: Rows
    """Each has a cell for every column."""
    widths: list[int]
    is_small: bool
    """Whether it fits only in smaller type."""


@dataclass
class _Need:
    """A column's width in characters: so that no word is broken, and so that no line is."""

    least: float = _SHORTEST_WORD
    most: float = _SHORTEST_WORD


def grids(table: Block, width: int) -> Iterator[Grid]:
    """A table that is too wide goes on in further ones, each of which repeats the first column."""
    rows = [cells for row in table.children if (cells := row.children or [row] * bool(row.inlines))]
    needs = [_Need() for _ in range(max(map(len, rows), default=0))]
    for row in rows:
        for need, cell in zip(needs, row, strict=False):
            least, most = _measure(cell)
            need.least, need.most = max(need.least, least), max(need.most, most)
    bands = list(_bands(needs, width))
    for columns in bands:
        is_first = columns.start == 1
        rows = [row for at, row in enumerate(rows) if is_first or at == 0 or len(row) > columns.start]
        shown = [[row[0] if is_first else _label(row[0]), *row[columns.start : columns.stop]] for row in rows]
        padded = [row + [_EMPTY] * (1 + len(columns) - len(row)) for row in shown]
        own = [needs[0], *needs[columns.start : columns.stop]]
        is_small = len(bands) > 1 or sum(_twips(it.least, _CHARACTER) for it in own) > width
        yield Grid(padded, _widths(own, width, _SMALL_CHARACTER if is_small else _CHARACTER), is_small)


def _bands(needs: Sequence[_Need], width: int) -> Iterator[range]:
    """The columns after the first, in groups that fit beside it."""
    start, used = 1, 0.0
    for at in range(1, len(needs)):
        wanted = _twips(needs[at].least, _SMALL_CHARACTER)
        if used and _twips(needs[0].least, _SMALL_CHARACTER) + used + wanted > width:
            yield range(start, at)
            start, used = at, 0
        used += wanted
    if needs:
        yield range(start, len(needs))


def _widths(needs: Sequence[_Need], width: int, character: int) -> list[int]:
    least, most = [_twips(it.least, character) for it in needs], [_twips(it.most, character) for it in needs]
    if sum(most) <= width or not sum(least) < width:
        shares = most if sum(most) <= width else least
    else:
        # What is left goes to the columns that would wrap, by how much they lack.
        part = (width - sum(least)) / (sum(most) - sum(least))
        shares = [low + (high - low) * part for low, high in zip(least, most, strict=True)]
    return [int(it * width / sum(shares)) for it in shares]


def _twips(characters: float, character: int) -> float:
    return characters * character + 2 * PADDING


def _measure(cell: Block) -> tuple[float, float]:
    widths = {"citation": "00", "mark": " [!_unsupported]", "break": " "}
    pieces = (
        widths.get(it.kind, it.text.upper() if it.kind == "code" else it.text) for it in cell.all_inlines()
    )
    text = "".join(pieces)[: 10 * _LONGEST_LINE]
    line = min(_length(text), _LONGEST_LINE)
    # East Asian text breaks anywhere, but is hard to read at one or two characters a line.
    words = [_length(word) for word in EAST_ASIAN.sub(" ", text).split()]
    return min(max([*words, min(line, 8)]), _LONGEST_WORD), line


def _length(text: str) -> float:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide + sum(map(str.isupper, text)) * 0.2


def _label(cell: Block) -> Block:
    """Its words without its notes, which are shown once."""
    words = "".join(it.text[: 2 * _LONGEST_LABEL] for it in cell.inlines[:_LONGEST_LABEL])
    return Block(kind="cell", align=cell.align, inlines=[tree.plain(one_line(words, _LONGEST_LABEL))])
