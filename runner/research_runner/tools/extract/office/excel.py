"""A workbook as one section of tables for each visible sheet."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain

from openpyxl.utils.cell import range_boundaries

from research_runner.tools.extract import tables
from research_runner.tools.extract.office import drawings
from research_runner.tools.extract.office.cells import Cells, X
from research_runner.tools.extract.office.package import RELATIONSHIP, Part, release
from research_runner.tools.extract.output import Output
from research_runner.tools.extract.tables import MERGED, Row

_WIDEST_MERGE = 100  # a title is sometimes merged across all 16,384 columns


def read_workbook(workbook: Part, output: Output) -> str:
    root = workbook.tree()
    cells = Cells(workbook, root)
    for entry in root.iterfind(f"{X}sheets/{X}sheet"):
        sheet, state = workbook.by_id(entry.get(f"{RELATIONSHIP}id")), entry.get("state", "visible")
        if sheet is None or state != "visible":
            output.truncated |= state != "veryHidden"  # those belong to macros and add-ins
            continue
        if output.must_stop():
            break
        lines = chain(tables.sheet(_rows(sheet, cells, output)), _text_boxes(sheet))
        if first := next(lines, None):
            name = " ".join(entry.get("name", "").split())
            output.begin(f"sheet {name}")
            output.write_all(chain([f"## {name}\n\n", first], lines))
            output.links += sheet.links()
    return ""


def _rows(sheet: Part, cells: Cells, output: Output) -> list[Row]:
    """A sheet's rows, with one empty row for each gap. Its declared size is often wrong, so is ignored."""
    rows: list[Row] = []
    numbers: list[int] = []
    number = 0
    for element in sheet.stream(f"{X}row", f"{X}mergeCell"):
        if element.tag == f"{X}mergeCell":
            if output.must_stop():
                break
            _merge(element.get("ref"), rows, numbers, output)
        else:
            number = int(float(element.get("r", number + 1)))
            row = cells.row(element)
            if output.must_stop():
                break
            if row:
                if numbers and number > numbers[-1] + 1:
                    rows.append({})
                    numbers.append(number - 1)
                rows.append(row)
                numbers.append(number)
                output.count(row.values())
        release(element)
    return rows


def _merge(reference: str, rows: list[Row], numbers: list[int], output: Output) -> None:
    """Apply a merged range. A label is repeated in each row; a number is not, or it would count twice."""
    left, top, right, bottom = range_boundaries(reference)
    if None in (left, top, right, bottom):
        return
    first, last = bisect_left(numbers, top), bisect_right(numbers, bottom)
    if first >= last or numbers[first] != top or not (value := rows[first].get(left)):
        return
    covered = dict.fromkeys(range(left + 1, min(right, left + _WIDEST_MERGE) + 1), MERGED)
    rows[first].update(covered)
    output.count(covered.values(), rows=0)
    for row in filter(None, rows[first + 1 : last]) if not tables.is_value(value) else ():
        row[left] = value
        output.count([value], rows=0)


def _text_boxes(sheet: Part) -> Iterator[str]:
    for drawing in sheet.related("drawing"):
        for body in drawing.stream("{*}txBody"):
            if text := drawings.text_of(body):
                yield f"{text}\n\n"
            release(body)
