"""Find the columns in which some rows' cells stand, whether these are set left, right or centred."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from research_runner.tools.extract.pdf.rows import Cell, Row
from research_runner.tools.extract.tables import is_value

_MOST_COLUMNS = 60
_TICKS = frozenset("✓✔✗✘☐☑☒")
_LEADER = re.compile(r"(?:\. ?){8}")
_LIST_LABEL = re.compile(r"[^\w✓✔✗✘☐☑☒]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|\[\w+\]|\d\d?(?:\.\d\d?)+\.?")


@dataclass
class Column:
    left: float
    right: float
    cells: dict[int, Cell] = field(default_factory=dict)
    """By the number of their row."""

    def absorb(self, other: "Column") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.cells |= other.cells


def under(cell: Cell, columns: list[Column]) -> list[int]:
    """The columns that a cell touches, or else the nearest."""
    gaps = [max(it.left - cell.right, cell.left - it.right) for it in columns]
    return [at for at, gap in enumerate(gaps) if gap < 0] or [gaps.index(min(gaps))]


def columns_of(rows: list[Row]) -> list[Column]:
    """The rows' columns, or none if the cells do not line up, as with the wide spaces of justified text."""
    columns: list[Column] = []
    cells = [(at, cell) for at, row in enumerate(rows) for cell in row.cells]
    misfits = 0
    # The fullest rows and the narrowest cells go first, so that a cell over two columns does not join them.
    for at, cell in sorted(cells, key=lambda it: (-len(rows[it[0]].cells), it[1].right - it[1].left)):
        own = Column(cell.left, cell.right, {at: cell})
        touched = [it for it in columns if it.left < cell.right and cell.left < it.right]
        if not touched:
            columns.append(own)
        elif (len(touched) == 1 or at > 0) and _share_no_row([own, *touched]):
            for other in (own, *touched[1:]):
                touched[0].absorb(other)
            columns = [it for it in columns if all(it is not other for other in touched[1:])]
        elif (at > 1 and len(rows[at].cells) > 1) or any(at in it.cells for it in touched):
            misfits += 1
        if len(columns) > _MOST_COLUMNS:
            return []
    columns.sort(key=lambda it: it.left)
    aligned = sum(_aligned(it, rows[0].first.size) for it in columns)
    # In a sparse table, many a header and value has nothing to line up with.
    alone = sum(len(it.cells) == 1 for it in columns)
    _join_headers(columns)
    misfits += sum(len(it.cells) == 1 and min(it.cells) > 1 for it in columns)
    is_shared = sum(len(it.cells) > 1 for it in columns) > 1
    texts = [cell.lines[0].text for it in columns[1:] for cell in it.cells.values()]
    has_values = any(is_value(it) or it in _TICKS for it in texts)
    lines_up = aligned >= (0.3 * (len(cells) - alone) if has_values else 0.7 * len(cells))
    below = [cell.lines[0].text for it in columns[1:] for at, cell in it.cells.items() if at]
    lines_up |= len(rows) == 2 and all(map(is_value, below))  # a single row has nothing to line up with
    return columns if is_shared and lines_up and misfits <= 0.1 * len(cells) else []


def _share_no_row(columns: list[Column]) -> bool:
    *others, fullest = sorted((it.cells for it in columns), key=len)
    numbers = [at for it in others for at in it]
    return len(set(numbers)) == len(numbers) and not any(at in fullest for at in numbers)


def _aligned(column: Column, size: float) -> int:
    """How many of its cells share an edge or their centre."""
    most = 0
    for weight in (0, 0.5, 1):
        places = sorted(it.left + weight * (it.right - it.left) for it in column.cells.values())
        middle = places[len(places) // 2]
        most = max(most, sum(abs(it - middle) < 0.25 * size for it in places))
    return most if most > 1 else 0


def _join_headers(columns: list[Column]) -> None:
    """Join each headless column to a header beside it, as when that is set left and its cells right."""
    is_set_left = _is_set_left(columns)
    at = 1
    while at < len(columns):
        column = columns[at]
        sides = [columns[at - 1], *columns[at + 1 : at + 2]]
        free = [it for it in sides if it.cells.keys().isdisjoint(column.cells)]
        if 0 in column.cells or not free:
            at += 1
            continue
        # A header with nothing beneath it is the likelier owner, and then the one toward the cell's middle.
        owners = free[::-1] if is_set_left else free
        min(owners, key=lambda it: it.cells.keys() != {0}).absorb(columns.pop(at))


def _is_set_left(columns: list[Column]) -> bool:
    """Whether, under the headers, more cells of unlike widths start together than end together."""
    balance = 0
    for column in columns[1:]:
        cells = (cell for at, cell in column.cells.items() if at)
        balance += sum((abs(a.left - b.left) < 1) - (abs(a.right - b.right) < 1) for a, b in pairwise(cells))
    return balance > 0


def is_list(columns: list[Column]) -> bool:
    """Whether the columns are a list, a glossary or a table of contents, which read better as lines."""
    texts = [cell.lines[0].text for column in columns[1:] for cell in column.cells.values()]
    if (len(columns) == 2 and not any(map(is_value, texts))) or any(_LEADER.search(it) for it in texts):
        return True
    labels = [cell.lines[0].text for column in columns[:-1] for cell in column.cells.values()]
    return len(columns) < 4 and sum(bool(_LIST_LABEL.fullmatch(it)) for it in labels) > 0.7 * len(labels)


def is_prose(columns: list[Column]) -> bool:
    """Whether the columns are running text that was drawn line by line, across the page."""
    for column in columns:
        texts = [cell.lines[0].text for cell in column.cells.values()]
        runs_on = sum(it[:1].islower() or not it.endswith((".", "?", "!")) for it in texts) >= len(texts) / 2
        words = median(len(it.split()) for it in texts)
        if not (words >= 7 or (words >= 4 and runs_on and any(it[:1].islower() for it in texts))):
            return False
    return all(len(cell.lines) == 1 for cell in columns[0].cells.values())
