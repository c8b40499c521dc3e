"""A paper's blocks as Word's flat row of paragraphs and tables, where nesting is only an indent."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from research_core.prose.locales import ENGLISH, Locale
from research_core.report import tree
from research_core.report.paper import Paper
from research_core.report.tree import Block, Inline, Section
from research_core.report.writers.docx import columns, languages, numbering, styles, tables
from research_core.report.writers.docx.footnotes import Footnotes
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, paragraph
from research_core.report.writers.docx.runs import Runs

_LONGEST_BIG_TITLE = 110  # characters
_DEEPEST_INDENT = styles.TEXT_WIDTH // 2
_DIGIT = 115  # its width
_HIGHEST_START = 999_999_999  # as in Markdown
_SENTENCE = re.compile(r" [a-z]{2,20}[.!?:]\s*\Z")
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
        self._report = paper.locale
        self.notes = Footnotes(paper.locale, has_appendix=bool(paper.appendix))
        self.numbering = numbering.Numbering()
        self._runs = Runs(paper.locale, paper.doubted, self.notes.write)
        self.links = self._runs.links
        self.content: list[Xml] = []
        self._follows_table = False
        own = [it.heading for it in paper.sections if it.heading and not it.lists_sources]
        self._top_level = min((it.number or 1 for it in own), default=1)

        place = _Place(paper.locale)
        is_long = len(paper.title.prose()) > _LONGEST_BIG_TITLE
        self._text(paper.title, replace(place, style="LongTitle" if is_long else "Title"))
        self._blocks(paper.preamble, replace(place, style="Subtitle"))
        for section in paper.sections:
            if section.lists_sources:
                self._sources(section)
            else:
                self._section(section, place)
        self._appendix(paper.appendix)
        self._end_table()

    def _section(self, section: Section, place: _Place) -> None:
        if section.heading:
            # A heading of one Latin word does not tell its side; the text under it does.
            below = self._locale(Block(kind="quote", children=section.blocks[:1]), place)
            self._block(section.heading, replace(place, locale=below))
        self._blocks(section.blocks, place)

    def _sources(self, section: Section) -> None:
        place = _Place(self._locale(Block(kind="quote", children=section.blocks), _Place(ENGLISH)))
        if section.heading:
            side = tables.alignment(None, ENGLISH, place.locale)
            self._add("Heading1", self._runs.line(section.heading.inlines, ENGLISH), side)
        for block in section.blocks:
            for entry in block.children if block.kind == "bullets" else [block]:
                match list(entry.all_inlines()):
                    case [Inline(kind="label") as label, Inline(kind="text") as first, *rest]:
                        # Its label serves as its bullet.
                        title, dash, end = first.text.lstrip().rpartition(" — ")
                        words = [first.model_copy(update={"text": it}) for it in ("\t", title, dash, end)]
                        runs = self._runs.line([label, *words, *rest], place.locale, as_fields=True)
                        self._add("Bibliography", runs, languages.direction(place.locale))
                    case _:
                        self._block(entry, place)

    def _appendix(self, blocks: Sequence[Block]) -> None:
        place = _Place(ENGLISH, "AppendixText")
        for at, block in enumerate(blocks):
            if block.kind == "heading":
                style = "Heading2" if at else "Heading1"
                self._add(style, self._runs.line(block.inlines, ENGLISH), flag("pageBreakBefore", at == 0))
            elif block.kind == "quote":
                passage = _Place(self._report.of_quotation(block.prose()), "Passage", styles.QUOTE_INDENT)
                self._blocks(block.children, passage)
            else:
                leads_on = at + 1 < len(blocks) and blocks[at + 1].kind != "heading"
                self._text(block, place, flag("keepNext", leads_on), as_fields=len(block.inlines) > 1)

    def _blocks(self, blocks: Iterable[Block], place: _Place) -> None:
        for block in blocks:
            self._block(block, place)

    def _block(self, block: Block, place: _Place) -> None:
        match block.kind:
            case "heading":
                level = min(max((block.number or 1) - self._top_level + 1, 1), 6)
                self._text(block, replace(place, style=f"Heading{level}"))
            case "code" | "math":
                style = "Code" if block.kind == "code" else "Formula"
                # It runs left to right, so a right-to-left list indents it on its right.
                side = "right" if place.locale.direction == "rtl" else "left"
                indent = element("ind", **{side: place.indent + styles.CODE_INDENT})
                self._add(style, self._runs.code(block.text), indent if place.indent else NOTHING)
            case "rule":
                self._add("Rule", [], _indent("Rule", place.indent), languages.direction(place.locale))
            case "table":
                self._table(block, replace(place, locale=self._locale(block, place)))
            case "bullets" | "numbers":
                self._list(block, place if place.level else replace(place, locale=self._locale(block, place)))
            case "quote":
                self._blocks(block.children, replace(place.indented(styles.QUOTE_INDENT), style="Quote"))
            case _:
                if block.inlines:
                    self._text(block, place)
                self._blocks(block.children, place)

    def _list(self, block: Block, place: _Place) -> None:
        level, count = min(place.level, numbering.DEEPEST), len(block.children)
        start = 1 if block.number is None else max(min(block.number, _HIGHEST_START), -_HIGHEST_START)
        id, style, hanging = numbering.BULLETS, "ListBullet", numbering.STEP
        if block.kind == "numbers":
            id = self.numbering.new_list(level, start, count) or 0
            style = "ListNumber" if id else "ListContinue"
            hanging = max(hanging, min(len(f"{start + count - 1}. "), 12) * _DIGIT - _DIGIT // 2)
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

    def _table(self, block: Block, place: _Place) -> None:
        def write_cell(cell: Block, style: str) -> Xml:
            locale = self._locale(cell, place)
            side = tables.alignment(cell.align, locale, place.locale)
            runs = self._runs.line(list(cell.all_inlines()), locale)
            return paragraph(style, runs, languages.direction(locale), side)

        for grid in columns.grids(block, styles.TEXT_WIDTH - place.indent):
            self._end_table()
            self.content.append(tables.table(grid, place.locale, place.indent, write_cell))
            self._follows_table = True

    def _text(
        self, block: Block, place: _Place, *formats: Xml, indent: Xml | None = None, as_fields: bool = False
    ) -> None:
        locale = place.locale if place.style == "Passage" else self._locale(block, place)
        if locale.direction == "rtl" and place.style in _QUOTES:
            formats += (styles.quote_bars("left", "right"),)  # programs disagree on which side is its left
        if indent is None:
            indent = _indent(place.style, place.indent)
        runs = self._runs.line(block.inlines, locale, as_fields=as_fields)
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

    def _locale(self, block: Block, place: _Place) -> Locale:
        """Text that does not tell its language, such as names and numbers, goes with what is around it."""
        prose = block.prose()
        if not any(map(str.isalpha, prose)) or (place.locale == self._report == ENGLISH and prose.isascii()):
            return place.locale
        own = self._report.of_own_text(prose)
        is_only_names = own.script == "LATIN" and not own.tag and not _SENTENCE.search(prose)
        return place.locale if is_only_names else own


def _indent(style: str, indent: int) -> Xml:
    return NOTHING if indent == _OWN_INDENT.get(style, 0) else element("ind", left=indent)
