"""Write pages as prose and Markdown tables. A word, a sentence or a table may go on over a page's end."""

import re
from statistics import median

from research_runner.tools.extract import tables
from research_runner.tools.extract.output import Output
from research_runner.tools.extract.pdf.columns import Column, columns_of, is_list, is_prose, under
from research_runner.tools.extract.pdf.footnotes import MARKS
from research_runner.tools.extract.pdf.phrases import Phrase
from research_runner.tools.extract.pdf.rows import Cell, Row, blocks, rows_of
from research_runner.tools.extract.pdf.words import LINE_END_HYPHEN

_PARAGRAPH_GAP = 1.7  # in font sizes
_STOPS = (".", "?", "!", ".”", '."', "。")
_FULL_LINE = 30  # characters
_COMPOUND = re.compile(r"(?<![^\W\d_])[^\W\d_]{1,30}-[^\W\d_]{1,30}")
_LAST_WORD = re.compile(r"[\w-]{0,40}$")
_FIRST_WORD = re.compile(r"[\w-]*")
_KEEPS_HYPHEN = {"self", "well", "non", "half", "cross", "long", "short", "high", "low", "third", "full"}


class Layout:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._compounds: set[str] = set()
        self._last: Phrase | None = None
        self._page = ""
        self._place = ""  # the page's name, until its first text is written
        self._notes: list[tuple[str, list[Phrase]]] = []
        # The columns and header of the last table, kept until other text follows it.
        self._columns: list[Column] = []
        self._header: tables.Row = {}

    def write_page(self, place: str, phrases: list[Phrase]) -> None:
        self._page = self._place = place
        phrases, notes = _split_off_notes(phrases)
        self._compounds.update(
            _COMPOUND.findall(" ".join(it.text for it in phrases if "-" in it.text).lower())
        )
        for rows in blocks(rows_of(phrases)):
            if self._place and self._continue_table(rows):
                continue
            columns = columns_of(rows) if len(rows) > 1 else []
            cells = [cell for row in rows for cell in row.cells]
            if columns and is_prose(columns):
                cells.sort(key=lambda it: under(it, columns)[0])
            elif columns and not is_list(columns):
                self._write_table(rows, columns)
                continue
            for cell in cells:
                for phrase in cell.lines:
                    self._write_phrase(phrase)
                    if self._notes and phrase.text.endswith(_STOPS):
                        self.write_notes()
        if notes:
            self._notes.append((place, notes))
            if not self._last or self._last.text.endswith(_STOPS):
                self.write_notes()

    def write_notes(self) -> None:
        """Write the waiting footnotes. They wait so as not to split a sentence that crosses a page's end."""
        for page, notes in self._notes:
            self._output.write("\n\n")
            self._output.begin(page)
            self._output.write(self._text(Cell.of(*notes)) + "\n")
            self._last, self._place, self._columns = None, self._page, []
        self._notes = []

    def _write(self, separator: str, text: str) -> None:
        self._output.write(separator)
        if self._place:
            self._output.begin(self._place)
            self._place = ""
        self._output.write(text)

    def _write_phrase(self, phrase: Phrase) -> None:
        separator = self._between(self._last, phrase) if self._last else "\n"
        self._write(separator, phrase.text.removesuffix(LINE_END_HYPHEN).replace(LINE_END_HYPHEN, "-"))
        self._last, self._columns = phrase, []

    def _between(self, last: Phrase, phrase: Phrase) -> str:
        is_level = not self._place and last.is_level_with(phrase)
        if last.text.endswith(LINE_END_HYPHEN):
            return self._hyphen(last.text[:-1], phrase.text)
        if is_level:
            # Two spaces, since 12 345 could be one number.
            return "  " if last.text[-1:].isdigit() and phrase.text[:1].isdigit() else " "
        if phrase.text[:1].islower():
            return "\n"
        drop = (last.baseline - phrase.baseline) / phrase.size
        if self._place or drop < 0:  # a new page or column
            is_open = len(last.text) > _FULL_LINE and (last.text[-1].isalnum() or last.text[-1] in ",;")
            return "\n" if is_open else "\n\n"
        return "\n\n" if drop > _PARAGRAPH_GAP else "\n"

    def _hyphen(self, before: str, after: str) -> str:
        """What stays of a hyphen at a line's end: nothing, if it only broke a word."""
        head, tail = _match(_LAST_WORD, before[-40:]), _match(_FIRST_WORD, after)
        if tail in ("and", "or", "und", "oder"):  # pre- and post-war
            return "- "
        is_one_word = head[-1:].isalpha() and (tail[:1].islower() or (head + tail).isupper())
        is_compound = "-" in head + tail or f"{head}-{tail}".lower() in self._compounds
        is_prefix = head.lower() in _KEEPS_HYPHEN and len(tail) > 3
        is_acronym = head.isupper() and tail.islower()
        return (
            "" if is_one_word and tail[:1].isalpha() and not (is_compound or is_prefix or is_acronym) else "-"
        )

    def _write_table(self, rows: list[Row], columns: list[Column]) -> None:
        grid = [self._cells(row, columns) for row in rows]
        text = "".join(tables.table(grid)).removesuffix("\n")
        if self._last and self._last.text.endswith(LINE_END_HYPHEN):
            self._output.write("-")
        self._write("\n\n" if self._last else "\n", text)
        self._last, self._header = None, grid[0]
        self._columns = columns if tables.rule(len(columns)) in text else []

    def _continue_table(self, rows: list[Row]) -> bool:
        """At the top of a page, rows that fit the last table's columns belong under its header."""
        columns = self._columns
        if not columns or len(rows[0].cells) < 2:
            return False
        grid = [self._cells(row, columns) for row in rows]
        fits = all(
            len(cells) == len(row.cells) and tables.MERGED not in cells.values()
            for cells, row in zip(grid, rows, strict=True)
        )
        repeats_header = grid[0] == self._header
        if not fits or not (repeats_header or any(map(tables.is_value, grid[0].values()))):
            return False
        lines = (tables.line([it.get(at, "") for at in range(len(columns))]) for it in grid[repeats_header:])
        self._write("", "".join(lines))
        return True

    def _cells(self, row: Row, columns: list[Column]) -> tables.Row:
        cells: tables.Row = {}
        for cell in row.cells:
            first, *others = under(cell, columns)
            cells[first] = f"{cells.get(first, '').strip(tables.MERGED)} {self._text(cell)}".strip()
            cells |= dict.fromkeys(others, tables.MERGED)
        return cells

    def _text(self, cell: Cell) -> str:
        text = cell.lines[0].text
        for line in cell.lines[1:]:
            is_broken = text.endswith(LINE_END_HYPHEN)
            text = (text[:-1] + self._hyphen(text[:-1], line.text) if is_broken else f"{text} ") + line.text
        return text.replace(LINE_END_HYPHEN, "-")


def _match(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0] if found else ""


def _split_off_notes(phrases: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """A page's body and its footnotes, which come last, in smaller type, starting with a mark."""
    usual = median(it.size for it in phrases) if phrases else 0
    start = len(phrases)
    while start and phrases[start - 1].size < 0.95 * usual:
        start -= 1
    start = next((at for at in range(start, len(phrases)) if phrases[at].text[0] in MARKS), len(phrases))
    return phrases[:start], phrases[start:]
