"""A paper's blocks as Word's flat sequence of paragraphs and tables, where nesting is only an indent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from research_core.prose.locales import ENGLISH, Locale
from research_core.report import tree
from research_core.report.paper import Paper
from research_core.report.paper.notes import SourceLine
from research_core.report.paper.tables import Table
from research_core.report.tree import Block, Inline, Section
from research_core.report.writers.docx import languages, numbering, styles, tables
from research_core.report.writers.docx.footnotes import Footnotes
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, paragraph
from research_core.report.writers.docx.runs import Runs

_LONGEST_BIG_TITLE = 110  # characters
_DEEPEST_INDENT = styles.TEXT_WIDTH // 2
_DIGIT_WIDTH = 115
_QUOTES = ("Quote", "Passage")
_OWN_INDENT = {
    "ListContinue": numbering.STEP,
    **dict.fromkeys(_QUOTES, styles.QUOTE_INDENT),
}


@dataclass(frozen=True)
class _Place:
    """What a block takes from those around it."""

    locale: Locale
    style: str = "Normal"
    indent: int = 0
    level: int = 0
    """That of a list which starts here."""

    def indented(self, by: int) -> "_Place":
        return replace(self, indent=min(self.indent + by, _DEEPEST_INDENT))


class Body:
    def __init__(self, paper: Paper) -> None:
        self._report, self._locale = paper.locale, paper.locale_of
        self.notes = Footnotes(paper.locale, has_appendix=bool(paper.appendix))
        self.numbering = numbering.Numbering()
        self._runs = Runs(paper.locale, paper.doubted, self.notes.write)
        self.links = self._runs.links
        self.content: list[Xml] = []
        self._follows_table = False

        place = _Place(paper.locale)
        is_long = len(paper.title.prose()) > _LONGEST_BIG_TITLE
        self._text(paper.title, replace(place, style="LongTitle" if is_long else "Title"))
        self._blocks(paper.preamble, replace(place, style="Subtitle"))
        for section in paper.sections:
            if section.lists_sources:
                self._sources(section, place)
            else:
                self._section(section, place)
        self._appendix(paper.appendix)
        self._end_table()

    def _section(self, section: Section, place: _Place) -> None:
        if section.heading:
            # A heading of one Latin word does not tell its side; the text under it does.
            own = [it for it in section.blocks if it.kind != "quote"]
            below = self._locale(Block(kind="quote", children=own[:1]), place.locale)
            self._block(section.heading, replace(place, locale=below))
        self._blocks(section.blocks, place)

    def _sources(self, section: Section, place: _Place) -> None:
        if section.heading:
            side = tables.alignment(None, ENGLISH, place.locale)
            self._add("Heading1", self._runs.line(section.heading, ENGLISH), side)
        for entry in section.blocks:
            if isinstance(entry, SourceLine):
                label, _, *rest = entry.inlines  # the label serves as a bullet, so a tab follows it
                runs = self._runs.line(SourceLine(inlines=[label, Inline(text="\t"), *rest]), place.locale)
                self._add("Bibliography", runs, languages.direction(place.locale))
            else:
                self._block(entry, place)

    def _appendix(self, blocks: Sequence[Block]) -> None:
        place = _Place(ENGLISH, "AppendixText")
        for at, block in enumerate(blocks):
            if block.kind == "heading":
                style = f"Heading{block.number}"
                self._add(style, self._runs.line(block, ENGLISH), flag("pageBreakBefore", at == 0))
            elif block.kind == "quote":
                passage = _Place(self._report.of_quotation(block.prose()), "Passage", styles.QUOTE_INDENT)
                self._blocks(block.children, passage)
            else:
                leads_on = at + 1 < len(blocks) and blocks[at + 1].kind != "heading"
                self._text(block, place, flag("keepNext", leads_on))

    def _blocks(self, blocks: Iterable[Block], place: _Place) -> None:
        for block in blocks:
            self._block(block, place)

    def _block(self, block: Block, place: _Place) -> None:
        match block.kind:
            case "heading":
                self._text(block, replace(place, style=f"Heading{block.number}"))
            case "code" | "math":
                style = "Code" if block.kind == "code" else "Formula"
                # It runs left to right, so a right-to-left list indents it on its right.
                side = "right" if place.locale.direction == "rtl" else "left"
                indent = element("ind", **{side: place.indent + styles.CODE_INDENT})
                self._add(style, self._runs.code(block.text), indent if place.indent else NOTHING)
            case "rule":
                self._add("Rule", [], _indent("Rule", place.indent), languages.direction(place.locale))
            case "table" if isinstance(block, Table):
                self._table(block, replace(place, locale=self._locale(block, place.locale)))
            case "bullets" | "numbers":
                locale = place.locale if place.level else self._locale(block, place.locale)
                self._list(block, replace(place, locale=locale))
            case "quote":
                self._blocks(block.children, replace(place.indented(styles.QUOTE_INDENT), style="Quote"))
            case _:
                if block.inlines:
                    self._text(block, place)
                self._blocks(block.children, place)

    def _list(self, block: Block, place: _Place) -> None:
        level, count = min(place.level, numbering.DEEPEST), len(block.children)
        start = block.number or 0
        id, style, hanging = numbering.BULLETS, "ListBullet", numbering.STEP
        if block.kind == "numbers":
            id = self.numbering.new_list(level, start, count) or 0
            style = "ListNumber" if id else "ListContinue"
            hanging = max(hanging, min(len(f"{start + count - 1}. "), 12) * _DIGIT_WIDTH - _DIGIT_WIDTH // 2)
        is_quoted = place.style in _QUOTES
        inside = replace(place.indented(hanging), level=place.level + 1)
        is_usual = not is_quoted and hanging == numbering.STEP and place.indent == hanging * level
        indent = NOTHING if id and is_usual else element("ind", left=inside.indent, hanging=hanging)
        for number, item in enumerate(block.children, start):
            children = item.children if item.kind == "item" else [item]
            has_text = bool(children) and children[0].kind == "paragraph"
            first = children[0] if has_text else tree.paragraph()
            if not id:
                first = tree.paragraph(Inline(text=f"{number}.\t"), *first.inlines)
            marker = replace(inside, style=place.style if is_quoted else style)
            self._text(first, marker, numbering.membership(id, level) if id else NOTHING, indent=indent)
            for child in children[has_text:]:
                self._block(child, inside if is_quoted else replace(inside, style="ListContinue"))

    def _table(self, block: Table, place: _Place) -> None:
        def write_cell(cell: Block, style: str) -> Xml:
            locale = self._locale(cell, place.locale)
            side = tables.alignment(cell.align, locale, place.locale)
            runs = self._runs.line(cell, locale)
            return paragraph(style, runs, languages.direction(locale), side)

        self._end_table()
        self.content.append(tables.table(block, place.locale, place.indent, write_cell))
        self._follows_table = True

    def _text(self, block: Block, place: _Place, *formats: Xml, indent: Xml | None = None) -> None:
        locale = self._line_locale(block, place)
        if locale.direction == "rtl" and place.style in _QUOTES:
            formats += (styles.quote_bars("left", "right"),)  # programs disagree on which side is its left
        if indent is None:
            indent = _indent(place.style, place.indent)
        runs = self._runs.line(block, locale)
        self._add(place.style, runs, languages.direction(locale), indent, *formats)

    def _add(self, style: str, content: Iterable[Xml], *formats: Xml) -> None:
        if self._follows_table and not style.startswith("Heading"):
            formats += (element("spacing", before=220),)  # a table has no margin of its own
        self.content.append(paragraph(style, content, *formats))
        self._follows_table = False

    def _end_table(self) -> None:
        """Word joins two tables that touch, and cannot end on one."""
        if self._follows_table:
            self.content.append(paragraph("TableText"))

    def _line_locale(self, line: Block, place: _Place) -> Locale:
        if place.style == "Passage":
            return place.locale
        if isinstance(line, SourceLine):
            return self._report
        own = self._locale(line, place.locale)
        # Word puts a bullet on the side where its paragraph starts, and a list's bullets belong on one side.
        stays_with_list = place.level > 0 and place.locale.direction == "rtl" and own.script == "LATIN"
        return place.locale if stays_with_list else own


def _indent(style: str, indent: int) -> Xml:
    return NOTHING if indent == _OWN_INDENT.get(style, 0) else element("ind", left=indent)
