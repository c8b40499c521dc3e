"""Fit a table's columns to the page, much as a browser does. Lengths are in points unless called ems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from research_core.report import tree
from research_core.report.paper import widths
from research_core.report.paper.notes import labels
from research_core.report.tree import Block, BlockKind, Inline
from research_core.text import one_line

PADDING = 4
"""On each side of a cell."""
TEXT_SIZES = (9, 8, 7)
"""The first in which a table fits is taken."""
_SPLIT_SIZE = 8
_PAGE, _INDENT = 453, 20  # the width of the text, and what a list or a quote takes of it
# In ems. What is wider is broken, to leave room for the other columns.
_WIDEST_WORD, _WIDEST_ADDRESS, _WIDEST_LINE = 16, 11, 60
_MEASURED = 700  # characters of a cell
_LONGEST_REPEATED = 300  # characters of a cell in the first column
_EMPTY = Block(kind="cell")

Row = list[Block]


class Table(Block):
    """One that fits the page. Each of its rows has a cell for every column."""

    kind: BlockKind = "table"
    shares: list[float]
    """Each column's part of the width."""
    text_size: int


@dataclass
class _Column:
    """Its widest word and its widest cell, in ems."""

    word: float = 1.5
    line: float = 0

    def widen_for(self, cell: Block) -> None:
        text, is_code = _as_shown(cell), any(it.kind in ("code", "math") for it in cell.inlines)
        self.line = max(self.line, min(widths.width(text, is_code=is_code), _WIDEST_LINE))
        for word in widths.words(text):
            widest = _WIDEST_ADDRESS if "/" in word else _WIDEST_WORD
            self.word = max(self.word, min(widths.width(word, is_code=is_code), widest))

    def least(self, size: float) -> float:
        # Prose needs room for more than one word a line.
        return max(self.word, min(self.line / 4, 7)) * size + 2 * PADDING + 1

    def most(self, size: float) -> float:
        return max(self.line * size + 2 * PADDING + 1, self.least(size))


def fit(table: Block, depth: int) -> Iterator[Table]:
    """One too wide even in small print comes in parts, each of which starts with its first column.

    `depth` is the number of lists and quotes around it.
    """
    rows = [[*map(_flat, row.children)] for row in table.children if row.children]
    if not rows:
        return
    columns = [_Column() for _ in range(max(map(len, rows)))]
    for row in rows:
        for column, cell in zip(columns, row, strict=False):
            column.widen_for(cell)
    room = max(_PAGE - depth * _INDENT, _PAGE / 2)
    marked = [(row, [it for cell in row for it in cell.inlines if it.kind == "mark"][:1]) for row in rows]
    size = next((it for it in TEXT_SIZES if sum(column.least(it) for column in columns) <= room), None)
    if size is None:
        size = _SPLIT_SIZE
        columns[0].widen_for(tree.paragraph(*next((marks for _, marks in marked if marks), [])))
    for group in _groups(columns, size, room):
        shown = [_row(row, group, marks) for row, marks in marked]
        shares = _shares([columns[0], *columns[group.start : group.stop]], size, room)
        yield Table(children=shown, shares=shares, text_size=size)
        header, *body = marked
        marked = [header, *((row, marks) for row, marks in body if len(row) > group.stop)]


def _groups(columns: Sequence[_Column], size: float, room: float) -> Iterator[range]:
    """The columns after the first, in groups that fit beside it."""
    start, used = 1, 0.0
    for at, column in enumerate(columns[1:], 1):
        if used and columns[0].least(size) + used + column.least(size) > room:
            yield range(start, at)
            start, used = at, 0
        used += column.least(size)
    yield range(start, len(columns))


def _shares(columns: Sequence[_Column], size: float, room: float) -> list[float]:
    least, most = [it.least(size) for it in columns], [it.most(size) for it in columns]
    if sum(most) <= room:
        chosen = most
    elif sum(least) >= room:
        chosen = least
    else:
        # What is left goes to the columns that would wrap, by how much they lack.
        part = (room - sum(least)) / (sum(most) - sum(least))
        chosen = [low + (high - low) * part for low, high in zip(least, most, strict=True)]
    return [it / sum(chosen) for it in chosen]


def _row(row: Row, group: range, marks: list[Inline]) -> Block:
    """An unsupported row says so in every part, since a highlight may not survive printing."""
    cells = [row[0] if group.start == 1 else _repeated(row[0]), *row[group.start : group.stop]]
    if marks and not any(it.kind == "mark" for cell in cells for it in cell.inlines):
        cells[0] = cells[0].model_copy(update={"inlines": [*cells[0].inlines, *marks]})
    return Block(kind="row", children=cells + [_EMPTY] * (1 + len(group) - len(cells)))


def _repeated(cell: Block) -> Block:
    """Without its citations, whose notes are shown once."""
    inlines = [
        it.model_copy(update={"text": it.text.rstrip()}) if following.kind == "citation" else it
        for it, following in pairwise([*cell.inlines[:_LONGEST_REPEATED], Inline()])
        if it.kind != "citation"
    ]
    text = "".join(it.text[: _LONGEST_REPEATED + 1] for it in inlines)
    if len(text) > _LONGEST_REPEATED:
        inlines = [tree.plain(one_line(text, _LONGEST_REPEATED))]
    return cell.model_copy(update={"inlines": inlines})


def _flat(cell: Block) -> Block:
    return Block(kind="cell", align=cell.align, inlines=list(cell.all_inlines()))


def _as_shown(cell: Block) -> str:
    """Text about as wide as the cell will be, once its citations are notes."""
    text = ""
    for kind, run in groupby(cell.inlines[:_MEASURED], key=lambda it: it.kind):
        if kind == "citation":
            text = (text.rstrip() or labels(it.source for it in run)) + "00"
        else:
            text += {"mark": " [!_unsupported]", "break": " "}.get(kind) or "".join(it.text for it in run)
        text = text[:_MEASURED]
    return text
