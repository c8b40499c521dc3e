"""A report's tree as HTML, with each citation a button that opens its claim."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from markupsafe import Markup, escape

from research_core.api.evidence import Claim
from research_core.report.quoting import is_web_url
from research_core.report.tree import Block, Inline, Report
from research_core.text import clean

_BUTTON = Markup('<button type="button" class="{}" popovertarget="{}" aria-label="{}">{}</button>')
_SCROLLING = Markup('<div class="scroll" role="group" aria-label="Table" tabindex="0">{}</div>\n')
_STYLE_TAGS = {"emphasis": "em", "strong": "strong", "strike": "s"}
_BLOCK_TAGS = {"quote": "blockquote", "bullets": "ul", "numbers": "ol"}


def _element(tag: str, content: str, attributes: Mapping[str, object] | None = None) -> Markup:
    written = (Markup(' {}="{}"').format(name, value) for name, value in (attributes or {}).items() if value)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(written), content)


class Body:
    """`claims` are by id."""

    def __init__(self, report: Report, claims: Mapping[int, Claim]) -> None:
        self._claims = claims
        self._marked: set[int | None] = set()
        self.placed: set[int] = set()
        """The claims that a citation opens."""
        self.loose: set[int] = set()
        """The sources of citations whose claim is not in the evidence."""
        blocks = [
            self._block(block, {"dir": "auto", "class": section.lists_sources and is_body and "sources"})
            for section in report.sections
            for is_body, block in [(False, section.heading), *((True, block) for block in section.blocks)]
            if block
        ]
        first = next(report.blocks(), None)
        has_title = first is not None and (first.kind, first.number) == ("heading", 1)
        self.heading = blocks.pop(0) if has_title else Markup()
        """The report's own title, if it opens with one."""
        self.html = Markup("\n").join(blocks)

    def _block(self, block: Block, attributes: Mapping[str, object]) -> Markup:
        match block.kind:
            case "heading":
                level = min(max(block.number or 1, 1), 6)
                return _element(f"h{level}", self._line(block.inlines), attributes)
            case "code" | "math":
                language = {"class": block.language and f"language-{block.language}"}
                return _element("pre", _element("code", clean(block.text) + "\n", language))
            case "rule":
                return Markup("<hr>")
            case "table":
                head = _element("thead", self._rows(block.children[:1], "th"))
                body = _element("tbody", self._rows(block.children[1:], "td"))
                return _SCROLLING.format(_element("table", head + body, attributes))
            case "item":
                # An item of one paragraph, with or without a list below it, gets no paragraph's margins.
                is_tight = [child.kind for child in block.children].count("paragraph") == 1
                parts = (
                    self._line(child.inlines) if is_tight and child.inlines else self._block(child, {})
                    for child in block.children
                )
                return _element("li", Markup("\n").join(parts))
            case "quote" | "bullets" | "numbers":
                start = {"start": str(block.number)} if block.number not in (None, 1) else {}
                children = Markup("\n").join(self._block(child, {}) for child in block.children)
                return _element(_BLOCK_TAGS[block.kind], children, {**attributes, **start})
        return _element("p", self._line(block.inlines), attributes)

    def _rows(self, rows: Iterable[Block], tag: str) -> Markup:
        def cell(block: Block) -> Markup:
            # A class, because a strict content security policy refuses inline styles.
            return _element(tag, self._line(block.inlines), {"class": block.align and f"align-{block.align}"})

        return Markup("\n").join(_element("tr", Markup("\n").join(map(cell, row.children))) for row in rows)

    def _line(self, inlines: Sequence[Inline]) -> Markup:
        parts = []
        for styles, group in groupby(inlines, key=lambda inline: inline.styles):
            html = Markup().join(map(self._inline, group))
            for style in reversed(dict.fromkeys(styles)):
                html = _element(_STYLE_TAGS[style], html)
            parts.append(html)
        return Markup().join(parts)

    def _inline(self, inline: Inline) -> Markup:
        claim = None if inline.claim is None else self._claims.get(inline.claim)
        match inline.kind:
            case "citation" | "mark":
                return self._button(inline, claim)
            case "label":
                return _element("span", str(inline.source), {"class": "source-id"})
            case "break":
                return Markup("<br>\n")
        html = escape(clean(inline.text))
        if claim and claim.verdict == "unsupported" and inline.claim not in self._marked and html.strip():
            html = _element("mark", html, {"class": "doubt"})
        if inline.kind == "link" and is_web_url(url := clean(inline.url or "")):
            return _element("a", html, {"href": url, "rel": "noopener noreferrer nofollow"})
        return _element("code", html) if inline.kind in ("code", "math") else html

    def _button(self, inline: Inline, claim: Claim | None) -> Markup:
        source, target = inline.source, f"claim-{inline.claim}"
        if claim and inline.claim is not None:
            self.placed.add(inline.claim)
        if inline.kind == "mark":
            self._marked.add(inline.claim)  # the highlight ends here, before the full stop
            if claim is None:
                return Markup('<span class="flag">unsupported</span>')
            return _BUTTON.format("flag", target, "unsupported: show why", "unsupported")
        if claim is None:
            self.loose.add(source or 0)
            return _BUTTON.format("cite", f"source-{source}", f"Source {source}", source)
        return _BUTTON.format(f"cite {claim.verdict}", target, f"Source {source}, {claim.verdict}", source)
