"""Turn the blocks in a table's cells into rows, with each value under its own heading."""

from dataclasses import dataclass, field

from research_runner.tools.extract.html.elements import Attributes, Element
from research_runner.tools.extract.html.page import Block

# Cells with more text than this lay out a page; they are not data.
_LONGEST_CELL = 1500
_LONGEST_UNDER_NO_HEADER = 400
_SPANNED_COLUMNS = 40  # spans further right are ignored, or padding could outgrow the page
_LONGEST_REPEATED = 120


@dataclass(slots=True)
class _Cell:
    first_block: int
    columns: range
    rows: int
    text: str = ""


@dataclass
class Table:
    element: Element
    is_layout: bool
    _cells: list[_Cell] = field(default_factory=list)  # of the open row
    _spanning: dict[int, _Cell] = field(default_factory=dict)  # cells of earlier rows, by column
    _has_header: bool = False
    _width: int = 0

    def start_cell(self, first_block: int, attributes: Attributes, *, is_header: bool) -> None:
        column = self._cells[-1].columns.stop if self._cells else 0
        while column in self._spanning:
            column += 1
        stop = max(column + 1, min(column + number(attributes.get("colspan")), _SPANNED_COLUMNS))
        rows = number(attributes.get("rowspan")) if column < _SPANNED_COLUMNS else 1
        self._cells.append(_Cell(first_block, range(column, stop), rows))
        self._has_header |= is_header

    def end_row(self, blocks: list[Block], *, repeats: bool) -> int:
        """Replace the row's blocks by one, unless it is layout. Returns the characters that spans added.

        A cell that spans is repeated if `repeats`, since a row is often read alone and a gap says "none".
        """
        cells, self._cells = self._cells, []
        if not cells:
            return 0
        by_column = self._spanning | {column: cell for cell in cells for column in cell.columns}
        for cell in (*cells, *{id(cell): cell for cell in self._spanning.values()}.values()):
            cell.rows -= 1
        is_alone = len(cells) == 1 and not self._spanning
        self._spanning = {column: cell for column, cell in by_column.items() if cell.rows > 0}
        inside = blocks[cells[0].first_block : cells[0].first_block + 10_000]
        if self.is_layout or not inside or (is_alone and not self._width) or not self._fill(cells, blocks):
            return 0
        texts = [""] * (max(by_column) + 1)
        for column, cell in by_column.items():
            if repeats and not is_alone and len(cell.text) <= _LONGEST_REPEATED:
                texts[column] = cell.text
        for cell in cells:
            texts[cell.columns.start] = cell.text
        self._width = self._width or len(texts)
        if repeats:
            texts += [""] * (min(self._width, _SPANNED_COLUMNS) - len(texts))
        row = Block("row", f"| {' | '.join(texts)} |", self.element)
        row.links = tuple(link for block in inside for link in block.links)
        row.linked = sum(block.linked for block in inside)
        row.time = next((block.time for block in inside if block.time), "")
        blocks[cells[0].first_block :] = [row]
        return len(row.text) - sum(len(cell.text) + 3 for cell in cells)

    def _fill(self, cells: list[_Cell], blocks: list[Block]) -> bool:
        """Give each cell its text, or else say that these cells hold a page's parts."""
        ends = [*(cell.first_block for cell in cells[1:]), len(blocks)]
        for cell, end in zip(cells, ends, strict=True):
            if end - cell.first_block > _LONGEST_CELL // 10:
                return False
            held = [
                block
                for block in blocks[cell.first_block : end]
                if self.element.is_hidden or not block.element.is_hidden
            ]
            is_prose = len(held) > 2 and not self._has_header
            size = sum(len(block.text) for block in held)
            if size > (_LONGEST_UNDER_NO_HEADER if is_prose else _LONGEST_CELL) or any(map(_lays_out, held)):
                return False
            cell.text = " ".join(" ".join(block.text for block in held).split()).replace("|", "\\|")
        return True


def number(attribute: str | None) -> int:
    attribute = (attribute or "").strip()
    return int(attribute) if attribute.isdecimal() and len(attribute) < 7 else 1


def _lays_out(block: Block) -> bool:
    is_listing = block.kind == "code" and "\n" in block.text
    return block.kind == "row" or block.marker in ("# ", "## ") or is_listing
