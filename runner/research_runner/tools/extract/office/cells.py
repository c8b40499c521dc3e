"""The text of a workbook's cells."""

import re
from datetime import date, time, timedelta

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel
from openpyxl.worksheet._reader import WorkSheetParser

from research_runner.tools.extract.office.number_formats import displayed
from research_runner.tools.extract.office.package import Element, Part, name_of, release
from research_runner.tools.extract.spans import VERTICAL_ALIGNMENTS, Span, inline
from research_runner.tools.extract.symbols import from_symbol_font

X = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_BUILT_IN = {
    **BUILTIN_FORMATS,
    # These show the currency of whoever opens the file, which need not be the dollar.
    **{number: re.sub(r'"?\$"?', "", BUILTIN_FORMATS[number]) for number in (5, 6, 7, 8, 42)},
    44: '#,##0.00;(#,##0.00);"-"',
    # Dates and times of East Asian locales.
    **dict.fromkeys((*range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33), "h:mm:ss"),
}


class SharedStrings:
    """A workbook's strings, read on demand: the first rows of a huge workbook need only the first few."""

    def __init__(self, workbook: Part) -> None:
        self._unread = (it for part in workbook.related("sharedStrings") for it in part.stream(f"{X}si"))
        self._read: list[str] = []

    def __getitem__(self, index: int) -> str:
        while len(self._read) <= index and (element := next(self._unread, None)) is not None:
            self._read.append(_rich_text(element))
            release(element)
        return self._read[index]


class Cells:
    def __init__(self, workbook: Part, root: Element) -> None:
        self._epoch = MAC_EPOCH if _is_set(root, "workbookPr", "date1904") else WINDOWS_EPOCH
        # Libraries that cannot calculate write 0 for each formula, and ask Excel to do it on opening.
        self._zeros_are_unknown = _is_set(root, "calcPr", "fullCalcOnLoad")
        self._parser = WorkSheetParser(None, SharedStrings(workbook), data_only=True)
        self._styles: list[tuple[str, str, bool]] = []
        for part in workbook.related("styles"):
            self._read_styles(part)

    def _read_styles(self, part: Part) -> None:
        codes, fonts = dict(_BUILT_IN), []
        for element in part.stream(f"{X}numFmt", f"{X}font", f"{X}xf", f"{X}cellStyle"):
            match name_of(element.getparent()):
                case "numFmts":
                    codes[int(element.get("numFmtId"))] = element.get("formatCode", "")
                case "fonts":
                    fonts.append((_setting(element, "name") or "", _is_struck(element)))
                case "cellXfs":
                    at = int(element.get("fontId", 0))
                    font, struck = fonts[at] if at < len(fonts) else ("", False)
                    self._styles.append((codes.get(int(element.get("numFmtId", 0)), ""), font, struck))
            release(element)

    def row(self, element: Element) -> dict[int, str]:
        if next(element.iter(f"{X}v", f"{X}is", f"{X}f"), None) is None:
            return {}  # a format that was applied to whole columns leaves a million such rows
        self._parser.col_counter = 0
        row = {}
        for cell in element:
            if text := self._text(cell):
                row[self._parser.col_counter] = text
        return row

    def _text(self, element: Element) -> str:
        if not len(element) and element.get("r"):
            self._parser.col_counter = _column(element.get("r"))
            return ""
        is_inline = element.get("t") == "inlineStr"
        if is_inline:
            element.set("t", "str")  # openpyxl would flatten its raised and struck text
        try:
            cell = self._parser.parse_cell(element)
        except IndexError:  # it refers to a string that the workbook lacks
            return "(damaged cell)"
        except ValueError:  # some exporters write NaN, or text, where a number belongs
            return str(element.findtext(f"{X}v") or "").strip()
        value, style = cell["value"], cell["style_id"] or 0
        code, font, struck = self._styles[style] if style < len(self._styles) else ("", "", False)
        if is_inline:
            value = "".join(map(_rich_text, element.iterchildren(f"{X}is")))
        elif not value and (formula := element.findtext(f"{X}f")) is not None:
            is_missing = value is None and element.get("t") != "str"
            if is_missing or (self._zeros_are_unknown and value is not None and value is not False):
                return f"={formula} (not calculated)" if formula else "(not calculated)"
        match value:
            case None:
                return ""
            case str():
                text = from_symbol_font(value, font).strip()
            case bool():
                text = str(value).upper()
            case date() | time() | timedelta():
                text = displayed(to_excel(value, self._epoch), code or "yyyy-mm-dd", self._epoch)
            case _:
                text = displayed(value, code, self._epoch)
        return f"~~{text}~~" if struck and text and "~~" not in text else text


def _column(reference: str) -> int:
    return int(column_index_from_string(reference.rstrip("0123456789")))


def _rich_text(string: Element) -> str:
    """The text of a string. `rPh` children are left out, since they only show pronunciation."""
    spans = []
    for child in string:
        if child.tag == f"{X}t":
            spans.append(Span(child.text or ""))
        elif child.tag == f"{X}r":
            text, font = child.findtext(f"{X}t") or "", child.find(f"{X}rPr")
            if font is None:
                spans.append(Span(text))
            else:
                spans.append(
                    Span(text, VERTICAL_ALIGNMENTS.get(_setting(font, "vertAlign"), ""), _is_struck(font))
                )
    text = spans[0].text if len(spans) == 1 and not spans[0].struck else inline(spans)
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text).replace("\0", "")


def _setting(font: Element, name: str) -> str | None:
    found = font.find(X + name)
    return None if found is None else str(found.get("val", "true"))


def _is_struck(font: Element) -> bool:
    return _setting(font, "strike") in ("1", "true")


def _is_set(root: Element, tag: str, attribute: str) -> bool:
    return any(it.get(attribute) in ("1", "true") for it in root.iterchildren(X + tag))
