"""The paragraphs and tables of a Word file, as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace

from docx.oxml.parser import element_class_lookup

from research_runner.tools.extract import tables
from research_runner.tools.extract.office import drawings
from research_runner.tools.extract.office.numbering import Numbering
from research_runner.tools.extract.office.package import Element, Part, name_of
from research_runner.tools.extract.office.word_runs import FORCED_BREAK, RENDERED_BREAK, Runs
from research_runner.tools.extract.office.word_styles import Styles
from research_runner.tools.extract.office.word_xml import W, is_on, is_placeholder, setting
from research_runner.tools.extract.output import Output
from research_runner.tools.extract.text import links_in

BREAKS = re.compile(f"[{FORCED_BREAK}{RENDERED_BREAK}]")
UNSEEN = ("del", "moveFrom", "Fallback")

_LONGEST_HEADING = 200  # contracts give a heading's style to whole clauses
_WIDEST_MERGE = 63  # Word's limit on columns
_TABLE_RULE = re.compile(r"^\|(?: --- \|)+$", re.MULTILINE)


class Blocks:
    def __init__(self, document: Part, output: Output) -> None:
        self._part = document  # the one that is being read, whose relationships lead to its charts
        self._output = output
        self._styles = Styles(document)
        self._numbering = Numbering(next((it.tree() for it in document.related("numbering")), None))
        self._notes: dict[tuple[str, str], Element] = {}
        for part in document.related("footnotes", "endnotes"):
            output.links += part.links()
            self._notes |= {(name_of(it), it.get(f"{W}id")): it for it in part.tree(element_class_lookup)}
        self._notes_met = {"footnote": 0, "endnote": 0}
        self._unfinished = ""

    def paragraph(self, element: Element) -> tuple[str, str]:
        """A paragraph's Markdown, and its plain words if it is a heading."""
        own = element.pPr
        style_name = setting(own, "pStyle")
        style = replace(self._styles[style_name])
        style.apply(own)
        runs = Runs(element, style, self._styles)
        self._output.links += links_in(" ".join(runs.field_codes)) if runs.field_codes else ()
        text, self._unfinished = self._unfinished + runs.text, ""
        attached = "".join(line for it in runs.attached for line in self._attached(it))
        if own is not None and _runs_on(own):
            self._unfinished = text
            return attached, ""
        label = self._numbering.next_label(style.list_name or "", style.list_depth, style_name)
        words = " ".join(BREAKS.sub("", text).split())
        if not words or style.is_contents:
            return "".join(BREAKS.findall(text)) + attached, ""
        rest = text.lstrip(f"{FORCED_BREAK}{RENDERED_BREAK} \t\n")
        breaks = "".join(BREAKS.findall(text[: -len(rest)]))
        if style.outline is None or not 0 <= style.outline < 9 or len(words) > _LONGEST_HEADING:
            return f"{breaks}{label}{_trimmed(rest)}{attached}", ""
        heading = label.lstrip() + words
        after = "".join(BREAKS.findall(rest))
        return f"{breaks}{'#' * min(style.outline + 1, 6)} {heading}\n\n{after}{attached}", heading

    def text_of_part(self, part: Part) -> str:
        """The Markdown of a header or footer. Read these after the body."""
        self._part = part
        return self._text_in(part.tree(element_class_lookup))

    def _text_in(self, container: Element) -> str:
        """The Markdown of a cell, a note or a text box."""
        parts = []
        for child in container:
            name = name_of(child)
            if name == "p":
                text, heading = self.paragraph(child)
                parts.append(text.replace("#", "", text.count("#", 0, 8)).lstrip(" ") if heading else text)
            elif name == "tbl":
                rows: list[tables.Row] = []
                for row in _within(child, "tr"):
                    rows += self.row(row, rows[-1] if rows else {})
                parts += tables.table(rows)
            elif name not in UNSEEN and not is_placeholder(child):
                parts.append(self._text_in(child))
        return "".join(parts)

    def row(self, element: Element, above: tables.Row) -> list[tables.Row]:
        """The row in a list, which is empty if the row was deleted. Page breaks move to its first cell."""
        if setting(element.trPr, "del"):
            return []
        row: tables.Row = {}
        column, breaks = element.grid_before, ""
        for cell in _within(element, "tc"):
            if setting(cell.tcPr, "cellDel"):
                continue
            text = self._text_in(cell)
            breaks = max(breaks, "".join(BREAKS.findall(text)), key=len)
            text = _flattened(BREAKS.sub("", text)).strip()
            if cell.vMerge == "continue":
                text = "" if tables.is_value(label := BREAKS.sub("", above.get(column, ""))) else label
            elif setting(cell.tcPr, "hMerge") in ("1", "continue"):
                text = tables.MERGED
            span = min(cell.grid_span, _WIDEST_MERGE)
            if text:
                row |= {column: text} | dict.fromkeys(range(column + 1, column + span), tables.MERGED)
            column += span
        first = next((at for at, it in row.items() if it != tables.MERGED), None)
        if first is not None:
            row[first] = breaks + row[first]
        self._output.count(row.values())
        return [row]

    def _attached(self, element: Element) -> Iterator[str]:
        name = name_of(element)
        if name.endswith("noteReference"):
            kind = name.removesuffix("Reference")
            # Each is taken once, so a note that refers to itself comes to an end.
            if (note := self._notes.pop((kind, element.get(f"{W}id")), None)) is not None:
                self._notes_met[kind] += 1
                label = f"{kind.capitalize()} {self._notes_met[kind]}"
                yield f"{label}: {BREAKS.sub('', self._text_in(note)).strip()}\n\n"
        elif name == "txbxContent":
            yield BREAKS.sub("", self._text_in(element))
        elif name != "Fallback":
            if name == "graphicData":
                yield from drawings.graphic(element, self._part)
            for child in element:
                yield from self._attached(child)


def _runs_on(properties: Element) -> bool:
    """Whether the mark that ends a paragraph is deleted or hidden, which joins it to the next."""
    mark = next(properties.iterchildren(f"{W}rPr"), None)
    if not (setting(mark, "del") or setting(mark, "moveFrom") or is_on(setting(mark, "vanish"))):
        return False
    after = next(properties.getparent().itersiblings(f"{W}p", f"{W}tbl"), None)
    return after is not None and name_of(after) == "p"


def _trimmed(text: str) -> str:
    words = text.rstrip(f"{FORCED_BREAK}{RENDERED_BREAK} \t\n")
    return f"{words}\n\n{''.join(BREAKS.findall(text[len(words) :]))}"


def _within(parent: Element, name: str) -> Iterator[Element]:
    """The rows of a table or the cells of a row, including those wrapped in content controls."""
    for child in parent:
        if name_of(child) == name:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _within(child, name)


def _flattened(text: str) -> str:
    """Markdown has no table inside a table, so an inner row becomes `a, b;`."""
    if not _TABLE_RULE.search(text):
        return text
    lines = (it for it in text.split("\n") if not _TABLE_RULE.match(it))
    return "\n".join(f"{it[2:-2].replace(' | ', ', ')};" if it.startswith("| ") else it for it in lines)
