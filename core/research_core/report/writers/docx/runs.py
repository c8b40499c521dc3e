"""A line's inlines as runs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby

from research_core.prose.locales import Locale
from research_core.report import tree
from research_core.report.paper.spans import legal
from research_core.report.tree import Block, Inline
from research_core.report.writers.docx import languages, markup
from research_core.report.writers.docx.links import Links
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, value
from research_core.report.writers.docx.pieces import Piece, pieces

# Right-to-left runs heed only the second of each pair.
_STYLE_FLAGS = {"strong": ["b", "bCs"], "emphasis": ["i", "iCs"], "strike": ["strike"]}
_CHARACTER_STYLES = {"code": "InlineCode", "math": "InlineCode", "mark": "UnsupportedMark"}


class Runs:
    """For one part of the document. `special` writes a piece that is more than text, or returns None."""

    def __init__(
        self,
        report: Locale,
        doubted: Collection[int] = (),
        special: Callable[[Piece], Xml | None] = lambda piece: None,
    ) -> None:
        self.links = Links()
        self._report, self._doubted, self._special = report, doubted, special

    def line(self, line: Block, locale: Locale) -> Iterator[Xml]:
        for link, group in groupby(pieces(line, locale, self._report), key=self._link):
            runs = markup.joined(self._runs(list(group), is_link=link is not None))
            yield element("hyperlink", runs, r_id=link) if link else runs

    def code(self, text: str) -> Iterator[Xml]:
        rows = (Inline(text=row) for row in legal(text).split("\n"))
        inlines = [it for row in rows for it in (Inline(kind="break"), row)][1:]
        return self.line(tree.paragraph(*inlines), Locale())

    def _link(self, piece: Piece) -> str | None:
        return self.links.id_of(piece.inline.url or "") if piece.inline.kind == "link" else None

    def _runs(self, group: Sequence[Piece], *, is_link: bool) -> Iterator[Xml]:
        written = ((self._special(it), self._formats(it, is_link), it.text) for it in group)
        for (special, formats), alike in groupby(written, key=lambda it: it[:2]):
            yield special or markup.run(markup.text("".join(text for *_, text in alike)), *formats)

    def _formats(self, piece: Piece, is_link: bool) -> tuple[Xml, ...]:
        inline = piece.inline
        style = "Hyperlink" if is_link else _CHARACTER_STYLES.get(inline.kind)
        is_doubted = inline.claim in self._doubted and inline.kind != "mark"
        is_east_asian = languages.EAST_ASIAN.search(piece.text) is not None
        return (
            value("rStyle", style) if style else NOTHING,
            *(flag(tag) for name, tags in _STYLE_FLAGS.items() if name in inline.styles for tag in tags),
            value("highlight", "yellow") if is_doubted else NOTHING,
            flag("rtl", piece.is_rtl),
            flag("cs", piece.is_complex),
            *languages.formats(piece.locale, self._report, is_east_asian=is_east_asian),
        )
