"""Read values that are separated by commas, semicolons, tabs or bars.

The delimiter is chosen here, because `csv.Sniffer` is misled by title rows and by decimal commas.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from research_runner.tools.extract import tables
from research_runner.tools.extract.messages import Extracted
from research_runner.tools.extract.output import Output
from research_runner.tools.limits import Limits

# Of two that fit equally well the earlier wins, since commas also occur inside numbers.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
# Where the comma is the decimal sign, a spreadsheet saves a single column with no quotes or separators.
_DECIMAL_COLUMN = re.compile(r"[^,;|\t\n]++(?:\n++-?\d[\d.]*+(?:,\d++)?+)++\n*+")
_SAMPLE_CHARACTERS = 64_000
_SAMPLE_ROWS = 100
_NAME = re.compile(r"(?:[^\W_][\w ()%/.$€£-]{0,40})?")


def read_csv(text: str, limits: Limits) -> Extracted:
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    elif _DECIMAL_COLUMN.fullmatch(text):
        return Extracted(text)
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda it: _fit(text, it))
    output, rows = Output(limits), []
    for cells in _rows(text, delimiter):
        if output.must_stop():
            break
        row = {at: value for at, cell in enumerate(cells[: limits.cells]) if (value := cell.strip())}
        output.count(row.values())
        rows.append(row)
    output.write_all(tables.sheet(rows))
    return output.result()


def is_csv(text: str) -> bool:
    """Whether a text with no telling name or type is CSV: a header, then rows of the same width."""
    if _DECLARED.match(text):
        return True
    for delimiter in _DELIMITERS.replace("|", ""):
        rows = _sample(text, delimiter)
        if len(rows) > 2 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows):
            is_prose = f"{delimiter} " in text.partition("\n")[0]
            return (
                not is_prose
                and bool(rows[0][-1])
                and any(rows[0][:-1])
                and all(map(_NAME.fullmatch, rows[0]))
            )
    return False


def _fit(text: str, delimiter: str) -> int:
    """How many rows the delimiter splits into the same number of cells."""
    widths = Counter(len(row) for row in _sample(text, delimiter) if len(row) > 1)
    return max(widths.values(), default=0)


def _sample(text: str, delimiter: str) -> list[list[str]]:
    rows = list(islice(filter(None, _rows(text[:_SAMPLE_CHARACTERS], delimiter)), _SAMPLE_ROWS))
    return rows[:-1] if len(text) > _SAMPLE_CHARACTERS and len(rows) > 1 else rows


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    for row in reader:
        raw = text[start : lines.tell()]
        if raw.count('"') % 2 and "\n" in raw.rstrip("\n"):
            # A quotation mark that is never closed would swallow the rows after it.
            yield from csv.reader(raw.split("\n"), delimiter=delimiter, quoting=csv.QUOTE_NONE)
        else:
            yield row
        start += len(raw)
