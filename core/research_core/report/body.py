"""The report's Markdown as HTML, with each citation a button that opens its claim."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from research_core.api.evidence import SOURCES_HEADING, UNSUPPORTED_MARK, Evidence
from research_core.report.matching import Matcher, Place, Prose, letters
from research_core.text import clean

_CITATION = re.compile(rf"\[([0-9]{{1,6}})\](?!\()|{re.escape(UNSUPPORTED_MARK)}")
_WEB_URL = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)
_BUTTON = Markup('<button type="button" class="{}" popovertarget="{}" aria-label="{}">{}</button>')


def is_web_url(url: str) -> bool:
    return _WEB_URL.fullmatch(url) is not None


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_url(url)


def _citation(state: StateInline, silent: bool) -> bool:
    """A rule of the parser's, so that an escaped bracket or one in code is no citation."""
    match = _CITATION.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("citation", "", 0).meta["source"] = int(match[1]) if match[1] else None
    state.pos = match.end()
    return True


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_PARSER.inline.ruler.before("link", "citation", _citation)


@dataclass
class Body:
    html: Markup = field(default_factory=Markup)
    heading: Markup = field(default_factory=Markup)
    """The report's own title, if it opens with one."""
    placed: set[int] = field(default_factory=set)
    """The claims that a citation opens."""
    loose: set[int] = field(default_factory=set)
    """The sources of citations whose claim is not in the evidence."""


def render(markdown: str, evidence: Evidence) -> Body:
    tokens = _PARSER.parse(clean(markdown))
    body, matcher = Body(), Matcher(evidence.claims)
    sources_at = _sources_section(tokens)
    for inlines in _units(tokens[:sources_at]):
        _link(inlines, matcher, evidence, body)
    for token in tokens[sources_at:]:
        token.children = [_label(child) for child in token.children or []]
    for token in tokens:
        _dress(token)
    if sources_at < len(tokens):
        tokens[sources_at + 3].attrSet("class", "sources")
    title_end = 3 if tokens and tokens[0].tag == "h1" else 0
    body.heading, body.html = _html(tokens[:title_end]), _html(_with_scrolling_tables(tokens[title_end:]))
    return body


def _html(tokens: Sequence[Token]) -> Markup:
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _raw(html: str) -> Token:
    return Token("html_inline", "", 0, content=html)


def _sources_section(tokens: list[Token]) -> int:
    """Where the closing list of sources begins. Its numbers are labels, not citations."""
    last = max((at for at, token in enumerate(tokens) if token.type == "heading_open"), default=None)
    if last is None or tokens[last + 1].content != SOURCES_HEADING:
        return len(tokens)
    return (
        last
        if any(token.type.endswith("list_open") for token in tokens[last + 3 : last + 4])
        else len(tokens)
    )


def _label(token: Token) -> Token:
    if token.type != "citation":
        return token
    return _raw(Markup('<span class="source-id">{}</span>').format(token.meta["source"] or UNSUPPORTED_MARK))


def _units(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The inline tokens of each paragraph, heading and table row."""
    unit: list[Token] = []
    for token in tokens:
        if token.type == "inline":
            unit.append(token)
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield unit
            unit = []


def _link(inlines: list[Token], matcher: Matcher, evidence: Evidence, body: Body) -> None:
    prose, citations = Prose(), []
    for inline in inlines:
        for token in inline.children or []:
            if token.type == "citation":
                citations.append((prose.length, token.meta["source"]))
            prose.add(token.content if token.type in ("text", "code_inline") else "\n" * (token.nesting == 0))
    places = matcher.place(prose, citations)
    body.placed.update(place.claim for place in places if place)
    body.loose.update(
        source for (_, source), place in zip(citations, places, strict=True) if source and not place
    )
    failed = [p for p in dict.fromkeys(places) if p and evidence.claims[p.claim].verdict == "unsupported"]
    bounds = [offset for place in failed for offset in (place.start, place.end)]
    remaining, at = iter(places), 0
    for inline in inlines:
        children = []
        for token in inline.children or []:
            if token.type == "citation":
                children.append(_raw(_button(token.meta["source"], next(remaining), evidence)))
            elif bounds and token.type in ("text", "code_inline"):
                html = _highlighted(token.content, at, bounds)
                children.append(
                    _raw(html if token.type == "text" else Markup("<code>{}</code>").format(html))
                )
                at += len(letters(token.content))
            else:
                children.append(token)
        inline.children = children


def _highlighted(text: str, at: int, bounds: list[int]) -> Markup:
    """The text, which starts at offset `at`, with the stretches between pairs of bounds marked."""
    inside = []
    for char in text:
        index = bisect_right(bounds, at)
        inside.append(index % 2 == 1 and (char.isalnum() or at > bounds[index - 1]))
        at += char.isalnum()
    html = []
    for marked, pairs in groupby(zip(inside, text, strict=True), key=lambda pair: pair[0]):
        run = "".join(char for _, char in pairs)
        html.append(Markup('<mark class="doubt">{}</mark>').format(run) if marked else escape(run))
    return Markup().join(html)


def _button(source: int | None, place: Place | None, evidence: Evidence) -> Markup:
    if source is None:
        if place is None:
            return Markup('<span class="flag">unsupported</span>')
        return _BUTTON.format("flag", f"claim-{place.claim + 1}", "unsupported: show why", "unsupported")
    if place is None:
        return _BUTTON.format("cite", f"source-{source}", f"Source {source}", source)
    verdict = evidence.claims[place.claim].verdict
    return _BUTTON.format(
        f"cite {verdict}", f"claim-{place.claim + 1}", f"Source {source}, {verdict}", source
    )


def _dress(token: Token) -> None:
    if token.level == 0 and token.nesting == 1:
        token.attrSet("dir", "auto")
    if style := token.attrs.pop("style", None):  # a strict content security policy refuses inline styles
        token.attrSet("class", str(style).replace("text-align:", "align-"))
    for at, child in enumerate(children := token.children or []):
        if child.type == "image":
            children[at] = Token("text", "", 0, content=f"![{child.content}]({child.attrs['src']})")
        elif child.type == "link_open":
            child.attrSet("rel", "noopener noreferrer nofollow")


def _with_scrolling_tables(tokens: Sequence[Token]) -> list[Token]:
    wrapped = []
    for token in tokens:
        if token.type == "table_open":
            wrapped.append(_raw('<div class="scroll" role="group" aria-label="Table" tabindex="0">'))
        wrapped.append(token)
        if token.type == "table_close":
            wrapped.append(_raw("</div>\n"))
    return wrapped
