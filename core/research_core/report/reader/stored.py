"""Read a published report that has no tree, and find its claims again by their letters."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from markdown_it.token import Token

from research_core.api.evidence import SOURCES_HEADING, Evidence
from research_core.report import tree
from research_core.report.reader import markdown
from research_core.report.reader.markdown import STYLES, Node
from research_core.report.reader.matching import ClaimSpan, Matcher, Prose
from research_core.report.tree import Inline, Report, Section, Style


def read_stored(text: str, evidence: Evidence) -> Report:
    nodes = markdown.parse(text, _read_line, is_draft=False)
    sources_at = _sources_section(nodes)
    body = markdown.to_blocks(nodes[:sources_at], partial(_with_claims, Matcher(evidence.claims_by_id())))
    sections = tree.in_sections(body)
    if listed := markdown.to_blocks(nodes[sources_at:], _with_labels):
        sections.append(Section(heading=listed[0], blocks=listed[1:], lists_sources=True))
    return Report(sections=sections)


def _read_line(tokens: Sequence[Token]) -> list[Inline]:
    inlines = []
    opened: list[Style] = []
    styles: tuple[Style, ...] = ()
    url = None
    for token in tokens:
        if token.tag in STYLES:
            opened.append(STYLES[token.tag]) if token.nesting > 0 else opened.pop()
            styles = tuple(dict.fromkeys(opened[: len(STYLES)]))
        elif token.type in ("link_open", "link_close"):
            url = str(token.attrs["href"]) if token.attrs else None
        elif token.type == "citation":
            source = token.meta["source"]
            inlines.append(
                Inline(kind="mark" if source is None else "citation", source=source, styles=styles)
            )
        elif token.type == "hardbreak":
            inlines.append(Inline(kind="break", styles=styles))
        elif token.type == "code_inline":
            inlines.append(Inline(kind="code", text=token.content, styles=styles))
        elif text := "\n" if token.type == "softbreak" else token.content:
            inlines.append(Inline(kind="link" if url else "text", text=text, url=url, styles=styles))
    return inlines


def _sources_section(nodes: Sequence[Node[list[Inline]]]) -> int:
    """Where the closing list of sources begins. Its numbers are labels, not citations."""
    last = max((at for at, node in enumerate(nodes) if node.kind == "heading"), default=None)
    if last is None or nodes[last].lines != [[Inline(text=SOURCES_HEADING)]]:
        return len(nodes)
    is_list = any(node.kind in ("bullets", "numbers") for node in nodes[last + 1 : last + 2])
    return last if is_list else len(nodes)


def _with_labels(lines: list[list[Inline]]) -> list[list[Inline]]:
    return [
        [inline.model_copy(update={"kind": "label"}) if inline.source else inline for inline in line]
        for line in lines
    ]


def _with_claims(matcher: Matcher, lines: list[list[Inline]]) -> list[list[Inline]]:
    """The lines of one paragraph, heading or row, with each inline given its claim."""
    prose, citations, starts = Prose(), [], []
    for line in lines:
        for inline in line:
            starts.append(prose.length)
            if inline.kind in ("citation", "mark"):
                citations.append((prose.length, inline.source))
            prose.add(inline.text or "\n")
    places = matcher.place(prose, citations)
    found = list(filter(None, dict.fromkeys(places)))
    next_place, next_start = iter(places), iter(starts)

    def linked(inline: Inline) -> Iterator[Inline]:
        start = next(next_start)
        if inline.kind in ("citation", "mark"):
            place = next(next_place)
            yield inline.model_copy(update={"claim": place.claim if place else None})
        elif inline.text and found:
            yield from _divided(inline, start, found)
        else:
            yield inline

    return [[part for inline in line for part in linked(inline)] for line in lines]


def _divided(inline: Inline, at: int, places: Sequence[ClaimSpan]) -> Iterator[Inline]:
    """The inline, which starts `at` letters into its prose, cut where a claim begins or ends."""
    claims = []
    for char in inline.text:
        place = places[max(bisect_right(places, at, key=lambda place: place.start) - 1, 0)]
        inside = place.start <= at < place.end and (char.isalnum() or at > place.start)
        claims.append(place.claim if inside else None)
        at += char.isalnum()
    for claim, pairs in groupby(zip(claims, inline.text, strict=True), key=lambda pair: pair[0]):
        yield inline.model_copy(update={"text": "".join(char for _, char in pairs), "claim": claim})
