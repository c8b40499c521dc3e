"""Write rows of cells as Markdown tables, each of which starts with its header.

The header matters beyond looks: a passage that quotes a row is shown with the first line of its table.
"""

import re
from collections.abc import Iterator, Sequence

Row = dict[int, str]
"""The cells that hold something, by column."""

MERGED = "\0"
"""The content of a cell that is merged with the one to its left."""

_NUMBER = re.compile(r"[^\w]{0,4}\d[\d.,' \xa0]*[^\w]{0,4}")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d) *+[\n\t]\s*+(?=\d)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NO_VALUE = re.compile(r"\W*|n[./]?a\.?|tb[acd]|none|null|unknown|pending|#.*", re.IGNORECASE)
_MOST_TITLE_ROWS = 20
_MOST_HEADER_ROWS = 3


def is_value(cell: str) -> bool:
    """Whether a cell is a number. A year is not, since it may be a column's header."""
    return len(cell) < 40 and bool(_NUMBER.fullmatch(cell)) and not _YEAR.fullmatch(cell)


def line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_one_line(cell).replace("|", "\\|") for cell in cells) + " |\n"


def rule(columns: int) -> str:
    return "|" + " --- |" * columns + "\n"


def sheet(rows: Sequence[Row]) -> Iterator[str]:
    """The lines of a sheet, which may hold several tables with empty rows between them."""
    start, has_values, gap = 0, False, None
    for at, row in enumerate(rows):
        if not row:
            gap = at if gap is None else gap
        elif gap is None and has_values:
            continue
        elif any(map(is_value, row.values())):
            has_values, gap = True, None
        elif len(_filled(row)) > 1:
            if has_values and gap is not None and _heads(row, rows[at + 1 : at + 1 + _MOST_HEADER_ROWS]):
                yield from table(rows[start:gap])
                start, has_values = gap, False
            gap = None
    yield from table(rows[start:])


def table(rows: Sequence[Row]) -> Iterator[str]:
    """The lines of a table, one for each row, after its titles. Empty rows and columns are dropped."""
    rows = [row for row in rows if _filled(row)]
    first = _header_at(rows)
    for row in rows[:first]:
        yield _title(row) + "\n\n"
    if not (rows := rows[first:]):
        return
    columns = sorted({column for row in rows for column in _filled(row)})
    depth = _header_depth(rows)
    tiers = [_spread(row) for row in rows[:depth]]
    names = [" ".join(dict.fromkeys(it[column] for it in tiers if column in it)) for column in columns]
    yield line(names) + rule(len(columns))
    for row in rows[depth:]:
        yield line([row.get(column, "").replace(MERGED, "") for column in columns])
    yield "\n"


def _one_line(text: str) -> str:
    """A cell on one line. Numbers on separate lines get a semicolon, or 12 and 345 would read as one."""
    return " ".join(_BETWEEN_NUMBERS.sub("; ", text).split())


def _title(row: Row) -> str:
    cells = [row[column].strip() for column in sorted(_filled(row))]
    return cells[0] if len(cells) == 1 else _one_line("\t".join(cells))


def _heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is the header of the values below it, and not a row of data that has no numbers."""
    for other in below:
        if columns := [column for column, cell in other.items() if is_value(cell)]:
            return not any(_NO_VALUE.fullmatch(row.get(it, "")) for it in columns if it != min(other))
    return False


def _filled(row: Row) -> list[int]:
    return [column for column, cell in row.items() if cell != MERGED]


def _width(rows: Sequence[Row]) -> int:
    return max((len(_filled(row)) for row in rows), default=0)


def _header_at(rows: Sequence[Row]) -> int:
    """The index of the header row. The rows above it, which fill few cells, are titles.

    A single column is no table, so all its rows are titles.
    """
    if _width(rows) <= 1:
        return len(rows)
    top = rows[: 2 * _MOST_TITLE_ROWS]
    width, left = _width(top), min(min(row) for row in top)
    for at, row in enumerate(top[:_MOST_TITLE_ROWS]):
        lacks_only_corner = left not in row and len(row) >= width - 1
        if lacks_only_corner or (len(_filled(row)) > 1 and len(row) > width / 2):
            # Below a short header come values, and these must not be taken for a header.
            is_data = at > 0 and any(map(is_value, row.values())) and len(_filled(top[at - 1])) > 1
            return at - 1 if is_data else at
    return 0


def _header_depth(rows: Sequence[Row]) -> int:
    """How many rows the header has. A merged cell, such as a year over its quarters, adds one."""
    depth = 1
    while depth < min(_MOST_HEADER_ROWS, len(rows) - 1):
        spanned = [column for column, cell in rows[depth - 1].items() if cell == MERGED]
        below = rows[depth]
        if not any(below.get(it, MERGED) != MERGED for it in spanned) or any(map(is_value, below.values())):
            break
        depth += 1
    return depth


def _spread(row: Row) -> Row:
    spread: Row = {}
    for column, cell in sorted(row.items()):
        spread[column] = spread.get(column - 1, "") if cell == MERGED else cell
    return spread
