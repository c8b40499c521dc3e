"""A report's blocks as HTML, each in its own language and direction."""

from collections.abc import Iterable
from functools import cache

from markupsafe import Markup

from research_core.prose.locales import ENGLISH, Locale
from research_core.report.publication import Publication
from research_core.report.tree import Block, Section
from research_core.report.writers.html_cards import Cards
from research_core.report.writers.html_contents import Heading, HeadingIds, contents
from research_core.report.writers.html_lines import Lines
from research_core.report.writers.html_markup import Attributes, element, language
from research_core.text import clean, one_line

_SCROLLING_TABLE = Markup('<div class="scroll" role="group" aria-label="Table" tabindex="0">{}</div>\n')
# A heading's link to itself. The keyboard skips it, since the contents have the same links.
_ANCHOR = Markup('<a class="anchor" href="#{}" aria-hidden="true" tabindex="-1"></a>')
_BLOCK_TAGS = {"quote": "blockquote", "bullets": "ul", "numbers": "ol"}


class Body:
    def __init__(self, publication: Publication) -> None:
        report, self._locale = publication.tree, publication.locale
        self._locale_of = cache(self._locale.of_own_text)
        self._ids = HeadingIds()
        self._headings: list[Heading] = []
        self.cards = Cards(publication.evidence, self._locale)
        changes = publication.evidence.changes
        linked = {change.claim for change in changes.claims if change.claim} if changes else set()
        self.lines = Lines(list(report.blocks()), publication.evidence.claims_by_id(), self.cards, linked)

        blocks = [html for section in report.sections for html in self._section(section)]
        first = next(report.blocks(), None)
        has_title = first is not None and (first.kind, first.number) == ("heading", 1)
        self.title = self._headings.pop(0).text if has_title else None
        """The report's own title, if it opens with one."""
        self.heading = blocks.pop(0) if has_title else Markup()
        self.html = Markup("\n").join(blocks)
        self.contents = contents(report, self._headings)

    def _section(self, section: Section) -> Iterable[Markup]:
        if section.heading:
            locale = ENGLISH if section.lists_sources else self._locale_of(section.heading.prose())
            yield self._heading(section.heading, locale, self._locale)
        for block in section.blocks:
            is_list = section.lists_sources and block.kind in ("bullets", "numbers")
            yield self._sources(block) if is_list else self._block(block, self._locale)

    def _heading(self, block: Block, own: Locale, around: Locale) -> Markup:
        text = one_line("".join(it.text or " " * (it.kind == "break") for it in block.inlines), 500)
        heading = Heading(self._ids.new(text), text, min(max(block.number or 1, 1), 6), own)
        self._headings.append(heading)
        locale = _layout_locale(own, around)
        html = _in_own_direction(self.lines.html(block.inlines), own, locale) + _ANCHOR.format(heading.id)
        return element(f"h{heading.level}", html, {"id": heading.id, **_if_other(locale, around)})

    def _block(self, block: Block, around: Locale) -> Markup:
        if block.kind in ("code", "math"):
            syntax = {"class": f"language-{block.language}" if block.language else None}
            return element("pre", element("code", clean(block.text) + "\n", syntax))
        if block.kind == "rule":
            return Markup("<hr>")
        if block.kind == "item":
            return self._item(block, around)
        own = self._locale_of(block.prose())
        locale = _layout_locale(own, around)
        declared = _if_other(locale, around)
        match block.kind:
            case "heading":
                return self._heading(block, own, around)
            case "table":
                head = element("thead", self._rows(block.children[:1], "th", locale))
                body = element("tbody", self._rows(block.children[1:], "td", locale))
                return _SCROLLING_TABLE.format(element("table", head + body, declared))
            case "quote" | "bullets" | "numbers":
                start = {"start": block.number != 1 and block.number}
                children = Markup("\n").join(self._block(child, locale) for child in block.children)
                return element(_BLOCK_TAGS[block.kind], children, {**declared, **start})
        return element("p", self._line(block, locale), declared)

    def _item(self, item: Block, around: Locale) -> Markup:
        # An item of one paragraph, with or without a list below it, gets no paragraph's margins.
        is_tight = [child.kind for child in item.children].count("paragraph") == 1
        parts = (
            self._line(child, around)
            if is_tight and child.kind == "paragraph"
            else self._block(child, around)
            for child in item.children
        )
        return element("li", Markup("\n").join(parts))

    def _rows(self, rows: Iterable[Block], tag: str, around: Locale) -> Markup:
        def cell(block: Block) -> Markup:
            # A class, because a strict content security policy refuses inline styles.
            align = {"class": block.align and f"align-{block.align}"}
            return element(tag, self._line(block, around), align)

        return Markup("\n").join(element("tr", Markup("\n").join(map(cell, row.children))) for row in rows)

    def _line(self, block: Block, around: Locale) -> Markup:
        html, prose = self.lines.html(block.inlines), block.prose()
        has_letters = any(map(str.isalpha, prose))
        return _in_own_direction(html, self._locale_of(prose), around) if has_letters else html

    def _sources(self, entries: Block) -> Markup:
        """Code wrote this list in English, around titles that may be in any language."""
        items = (Markup("\n").join(map(self._source, item.children)) for item in entries.children)
        html = Markup("\n").join(element("li", item) for item in items)
        return element(_BLOCK_TAGS[entries.kind], html, {"class": "sources", **language(ENGLISH)})

    def _source(self, entry: Block) -> Markup:
        if [it.kind for it in entry.inlines[:2]] != ["label", "text"]:
            return self._block(entry, ENGLISH)
        label, named, *rest = entry.inlines
        title = named.text.strip().removesuffix("—").strip()
        before, _, after = named.text.partition(title) if title else (named.text, "", "")
        isolated = title and element("bdi", clean(title), language(self._locale.of_quotation(title)))
        return self.lines.html([label]) + clean(before) + isolated + clean(after) + self.lines.html(rest)


def _layout_locale(own: Locale, around: Locale) -> Locale:
    """A block of names alone, such as a list of products, has no language that could turn it around."""
    return own if own.tag else around


def _in_own_direction(line: Markup, own: Locale, around: Locale) -> Markup:
    """The line stays on the side of its margin, column or bullet, whichever way it runs."""
    return line if own == around else element("span", line, language(own))


def _if_other(locale: Locale, around: Locale) -> Attributes:
    return {} if locale == around else language(locale)
