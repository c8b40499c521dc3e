"""A line's inlines as runs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby

from research_core.prose.locales import Locale
from research_core.report.tree import Inline
from research_core.report.writers.docx import languages, markup
from research_core.report.writers.docx.links import Links
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, value
from research_core.report.writers.docx.spans import Span, spans

# Right-to-left runs heed only the second of each pair.
_STYLE_FLAGS = {"strong": ["b", "bCs"], "emphasis": ["i", "iCs"], "strike": ["strike"]}
_CHARACTER_STYLES = {"code": "InlineCode", "math": "InlineCode", "mark": "UnsupportedMark"}


class Runs:
    """For one part of the document. `special` writes the spans that are more than text, and else None."""

    def __init__(
        self,
        report: Locale,
        doubted: Collection[int] = (),
        special: Callable[[Span], Xml | None] = lambda span: None,
    ) -> None:
        self.links = Links()
        self._report, self._special = report, special
        self._doubted = set(doubted)

    def line(self, inlines: Sequence[Inline], locale: Locale, *, as_fields: bool = False) -> Iterator[Xml]:
        all_spans = spans(inlines, locale, self._report, as_fields=as_fields)
        for link, group in groupby(all_spans, key=self._link):
            runs = markup.joined(self._runs(list(group), is_link=link is not None))
            yield element("hyperlink", runs, r_id=link) if link else runs

    def code(self, text: str) -> Iterator[Xml]:
        rows = (Inline(text=row) for row in markup.legal(text).split("\n"))
        inlines = [it for row in rows for it in (Inline(kind="break"), row)][1:]
        return self.line(inlines, Locale())

    def _link(self, span: Span) -> str | None:
        return self.links.id_of(span.inline.url or "") if span.inline.kind == "link" else None

    def _runs(self, group: Sequence[Span], *, is_link: bool) -> Iterator[Xml]:
        written = ((self._special(it), self._formats(it, is_link), it.text) for it in group)
        for (special, formats), alike in groupby(written, key=lambda it: it[:2]):
            yield special or markup.run(markup.text("".join(text for *_, text in alike)), *formats)

    def _formats(self, span: Span, is_link: bool) -> tuple[Xml, ...]:
        inline = span.inline
        if inline.kind == "mark":
            self._doubted.discard(inline.claim or 0)  # the highlight ends here, before the full stop
        style = "Hyperlink" if is_link else _CHARACTER_STYLES.get(inline.kind)
        is_east_asian = languages.EAST_ASIAN.search(span.text) is not None
        return (
            value("rStyle", style) if style else NOTHING,
            *(flag(tag) for name, tags in _STYLE_FLAGS.items() if name in inline.styles for tag in tags),
            value("highlight", "yellow") if inline.claim in self._doubted else NOTHING,
            flag("rtl", span.is_rtl),
            flag("cs", span.is_complex),
            *languages.formats(span.locale, self._report, is_east_asian=is_east_asian),
        )
