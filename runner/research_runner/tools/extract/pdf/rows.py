"""Group a page's phrases into rows of cells. A line of prose is a row with one cell."""

from collections.abc import Iterator
from dataclasses import dataclass

from research_runner.tools.extract.pdf.phrases import Phrase
from research_runner.tools.extract.tables import is_value

_WRAP = 1.6  # the most, in font sizes, from one line of a cell to the next
_ROW_GAP = 3.5
_PADDED_ROW_GAP = 5.5  # for a row of values, which can hardly start a table of its own
_MOST_LINES = 12
_MOST_BARE_ROWS = 5  # rows with only a label, one after the other


@dataclass(slots=True)
class Cell:
    lines: list[Phrase]
    left: float
    right: float

    @classmethod
    def of(cls, *lines: Phrase) -> "Cell":
        return cls(list(lines), min(it.left for it in lines), max(it.right for it in lines))


@dataclass(slots=True)
class Row:
    cells: list[Cell]
    top: float
    bottom: float
    """`top` and `bottom` are the baselines of its first and last lines."""

    @property
    def first(self) -> Phrase:
        return self.cells[0].lines[0]

    @property
    def has_values(self) -> bool:
        return any(is_value(it.lines[0].text) for it in self.cells)


def rows_of(phrases: list[Phrase]) -> list[Row]:
    """Files draw a table cell by cell, so a row goes on for as long as the text moves to the right."""
    rows: list[Row] = []
    for phrase in _by_rows(phrases):
        if rows and _wraps_last_cell(rows[-1], phrase):
            rows[-1].cells[-1] = Cell.of(*rows[-1].cells[-1].lines, phrase)
        elif rows and _joins(rows, phrase):
            rows[-1].cells.append(Cell.of(phrase))
        else:
            rows.append(Row([Cell.of(phrase)], phrase.baseline, phrase.baseline))
        rows[-1].top = max(rows[-1].top, phrase.baseline)
        rows[-1].bottom = min(rows[-1].bottom, phrase.baseline)
    return rows


def _is_next_line(above: Phrase, below: Phrase) -> bool:
    return above.overlaps(below) and 0.5 < (above.baseline - below.baseline) / below.size < _WRAP


def _wraps_last_cell(row: Row, phrase: Phrase) -> bool:
    lines = row.cells[-1].lines
    if len(row.cells) < 2 or len(lines) >= _MOST_LINES or phrase.left < row.cells[-2].right:
        return False
    return _is_next_line(lines[-1], phrase) and not is_value(phrase.text)


def _joins(rows: list[Row], phrase: Phrase) -> bool:
    """Whether a phrase is the last row's next cell.

    If it is, and the row's first cell had wrapped into several rows, those are merged in `rows`.
    """
    row = rows[-1]
    if phrase.turns != row.first.turns or phrase.left < row.cells[-1].right:
        return False
    if phrase.baseline < row.bottom - 0.7 * phrase.size:
        return False
    start = len(rows) - 1
    while len(row.cells) == 1 and start and len(rows) - start < _MOST_LINES:
        above, below = rows[start - 1], rows[start].first
        is_stacked = len(above.cells) == 1 and _is_next_line(above.first, below)
        is_beside = above.top < phrase.baseline + 0.7 * phrase.size
        if not (is_stacked and above.first.right < phrase.left and (is_beside or below.text[:1].islower())):
            break
        start -= 1
    if phrase.baseline > rows[start].top + 3 * phrase.size:
        return False
    if start < len(rows) - 1:
        rows[start:] = [Row([Cell.of(*(it.first for it in rows[start:]))], rows[start].top, row.bottom)]
    return True


def _by_rows(phrases: list[Phrase]) -> list[Phrase]:
    """A few programs draw a table column by column. Such phrases are put in the order of their rows."""
    stacks: list[list[Phrase]] = []
    for phrase in phrases:
        last = stacks[-1][-1] if stacks else None
        if last and last.overlaps(phrase) and phrase.baseline < last.baseline - 0.5 * phrase.size:
            stacks[-1].append(phrase)
        else:
            stacks.append([phrase])
    ordered: list[Phrase] = []
    table: list[Phrase] = []
    for before, stack in zip([[], *stacks], stacks, strict=False):
        head = stack[0]
        length = next((at for at, it in enumerate(stack) if at and not is_value(it.text)), len(stack))
        is_column = (
            length > 1 and before and head.left > before[0].left and head.baseline > before[-1].baseline
        )
        if is_column and not table:
            beside = [it for it in before if it.baseline < head.baseline + 0.5 * head.size]
            # Labels are short, unlike the lines of a neighbouring column of prose.
            if len(beside) > 1 and all(it.right < head.left and len(it.text) < 40 for it in beside):
                table = ordered[-len(beside) :]
                del ordered[-len(beside) :]
        if table and (is_column or head.is_level_with(table[0])):
            table += stack[:length]
            stack = stack[length:]
        if stack:
            ordered += [*_sorted(table), *stack]
            table = []
    return ordered + _sorted(table)


def _sorted(phrases: list[Phrase]) -> list[Phrase]:
    return sorted(phrases, key=lambda it: (-round(it.baseline), it.left))


def blocks(rows: list[Row]) -> Iterator[list[Row]]:
    """Runs of rows that may be a table, and every other row by itself."""
    start = 0
    while start < len(rows):
        end = at = start + 1
        last = rows[start]
        while len(last.cells) > 1 and at < len(rows) and at - end <= _MOST_BARE_ROWS:
            row = rows[at]
            gap = (rows[at - 1].bottom - row.top) / row.first.size
            widest = _ROW_GAP if len(row.cells) < 2 or not row.has_values else _PADDED_ROW_GAP
            if not -1 < gap < widest or row.first.turns != last.first.turns:
                break
            if at - start > 1 and _is_new_header(rows[at - 2 : at + 1], rows[max(start + 1, at - 5) : at]):
                break
            at += 1
            if len(row.cells) > 1:
                end, last = at, row
            elif row.cells[0].left < last.cells[0].right and row.cells[0].right > last.cells[1].left:
                break  # prose, where a row with one cell would have kept to its column
            elif at == end + 1 and gap < 2 and row.has_values and row.first.left > rows[start].cells[0].right:
                end = at  # a last row with a single value
        yield rows[start:end]
        start = end


def _is_new_header(last_three: list[Row], above: list[Row]) -> bool:
    """A row of names, set apart from the numbers above it."""
    first, second, row = last_three
    is_apart = second.bottom - row.top > 1.3 * (first.bottom - second.top)
    return is_apart and len(row.cells) > 1 and not row.has_values and any(it.has_values for it in above)
