"""A Word file's text, with its pages as places if it records them, and otherwise its sections."""

import re
from collections.abc import Iterator

from docx.oxml.parser import element_class_lookup

from research_runner.tools.extract import tables
from research_runner.tools.extract.office.package import Element, Part, name_of, release
from research_runner.tools.extract.office.word_blocks import BREAKS, UNSEEN, Blocks
from research_runner.tools.extract.office.word_runs import FORCED_BREAK, PAGE_NUMBER, RENDERED_BREAK
from research_runner.tools.extract.office.word_xml import W, is_on, is_placeholder, setting
from research_runner.tools.extract.output import Output

_PAGE_LABEL = re.compile(
    rf"(?:\b(?:p\w{{0,5}}\.?|seite) ?)?{PAGE_NUMBER}(?: ?\S{{1,4}} ?{PAGE_NUMBER})?", re.I
)
# A page holds about this much. Past it, some pages must have ended where the file does not say.
_FULL_PAGE = 3600
_LINE = 90


class _Pages:
    """Writes text that holds page breaks, and notes where each page begins."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._starts = [0]
        self._fill = 0
        self._is_rendered = self._has_overflowed = False
        self._section_start: int | None = None

    def write(self, text: str) -> None:
        text = text.replace(PAGE_NUMBER, "")
        if text.startswith("| "):  # a row is on one page
            text = "".join(BREAKS.findall(text)) + BREAKS.sub("", text)
        for piece in re.split(f"({BREAKS.pattern})", text):
            self._is_rendered |= piece == RENDERED_BREAK
            if piece == FORCED_BREAK:
                self._turn()
            elif piece == RENDERED_BREAK:
                self.begin_page()
            elif piece:
                self._output.write_all([piece])
                self._fill += len(piece) + _LINE // 2 * piece.count("\n")
                self._has_overflowed |= self._fill > _FULL_PAGE

    def begin_page(self) -> None:
        """Start a page, unless one has just begun: Word also marks the page that follows a forced break."""
        if self._fill:
            self._turn()

    def end_section(self, properties: Element, *, is_last: bool) -> None:
        """Start a page after a section, and take that back if the next turns out to be continuous.

        A section's properties, which say how it begins, come only at its end.
        """
        began = self._section_start
        if began is not None and setting(properties, "type") in ("continuous", "nextColumn"):
            del self._starts[began]
        self._section_start = None
        if not is_last and self._fill and not self._is_rendered:
            self._section_start = len(self._starts)
            self._turn()

    def _turn(self) -> None:
        self._starts.append(self._output.length)
        self._fill = 0

    def places(self) -> list[tuple[int, str]]:
        is_known = self._is_rendered or (len(self._starts) > 1 and not self._has_overflowed)
        return [(at, f"page {number}") for number, at in enumerate(self._starts, 1)] if is_known else []


def read_word(document: Part, output: Output) -> str:
    blocks, pages = Blocks(document, output), _Pages(output)
    rows: list[tables.Row] = []
    for element in _top_level(document):
        name = name_of(element)
        if name in ("p", "tr") and output.must_stop():
            break
        if name == "tr":
            rows += blocks.row(element, rows[-1] if rows else {})
        elif name == "tbl":
            _write_table(rows, pages)
        elif name == "sectPr":
            pages.end_section(element, is_last=True)
        elif name == "altChunk":  # a file within the file, which Word converts on opening
            output.truncated = True
        else:
            _write_paragraph(element, blocks, pages, output)
    _write_table(rows, pages)
    title = output.places[0][1].removeprefix("section ") if output.places and not output.places[0][0] else ""
    output.places = pages.places() or output.places
    output.links += document.links()
    _write_margins(document, blocks, output)
    return title


def _top_level(document: Part) -> Iterator[Element]:
    """Paragraphs, rows and ends of tables, one at a time, so that a long file needs little memory."""
    tags = [W + it for it in ("p", "tr", "tbl", "sectPr", "altChunk")]
    waiting = None
    for element in document.stream(*tags, classes=element_class_lookup):
        if next(element.iterancestors(f"{W}p", f"{W}tr", f"{W}sectPr"), None) is not None:
            continue
        # Each waits for the next, since a paragraph's reading depends on what follows it.
        if waiting is not None:
            yield waiting
            release(waiting)
        is_seen = not any(name_of(it) in UNSEEN or is_placeholder(it) for it in element.iterancestors())
        waiting = element if is_seen else None
    if waiting is not None:
        yield waiting


def _write_paragraph(element: Element, blocks: Blocks, pages: _Pages, output: Output) -> None:
    text, heading = blocks.paragraph(element)
    if is_on(setting(element.pPr, "pageBreakBefore")):
        pages.begin_page()
    if heading:
        output.begin(f"section {heading}")
    pages.write(text)
    for section in element.iterfind(f"{W}pPr/{W}sectPr"):
        pages.end_section(section, is_last=False)


def _write_table(rows: list[tables.Row], pages: _Pages) -> None:
    for line in tables.table(rows):
        pages.write(line)
    rows.clear()


def _write_margins(document: Part, blocks: Blocks, output: Output) -> None:
    """Write the headers and footers once, at the end, where they break no sentence."""
    lines: dict[str, None] = {}
    for part in document.related("header", "footer"):
        text = BREAKS.sub("", blocks.text_of_part(part))
        found = (_PAGE_LABEL.sub("", it).strip(" \t-–|·") for it in text.split("\n"))
        lines |= dict.fromkeys(it for it in found if any(map(str.isalnum, it)))
    if lines:
        output.begin("header or footer")
        output.write_all(f"{line}\n\n" for line in lines)
