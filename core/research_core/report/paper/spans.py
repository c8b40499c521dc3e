"""A line's inlines as the text that is shown, with the direction marks that keep it in order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from research_core.api.evidence import UNSUPPORTED_MARK
from research_core.prose.locales import ENGLISH, Locale
from research_core.report.paper import bidi
from research_core.report.paper.bidi import Direction
from research_core.report.paper.notes import SourceLine, labels
from research_core.report.tree import Block, Inline
from research_core.text import clean

_NOTE = "\ufffc"  # holds a note's place
_BETWEEN = Inline()
_NONCHARACTERS = re.compile("[\ufdd0-\ufdef\ufffe\uffff]")
_LINE_SEPARATOR = re.compile("[\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    inline: Inline
    """The inline that this is a part of."""
    locale: Locale


def legal(text: str) -> str:
    """Without the characters that XML or PDF forbids."""
    return _LINE_SEPARATOR.sub("\n", _NONCHARACTERS.sub("", clean(text)))


def spans(line: Block, locale: Locale, report: Locale) -> list[Span]:
    """`locale` is the line's."""
    is_source = isinstance(line, SourceLine)
    found = (it for inline in _apart(line.inlines) for it in _spans(inline, locale, report, is_source))
    whole = [it for it in found if it.text]
    return [it for it in _marked(whole, locale, is_source) if it.text] if needs_bidi(whole, locale) else whole


def needs_bidi(line: Sequence[Span], locale: Locale) -> bool:
    return locale.direction == "rtl" or any(bidi.has_right_to_left(it.text) for it in line)


def of_quotation(report: Locale, text: str) -> Locale:
    """Cached, since notes repeat their sources' titles and dates."""
    return _of_quotation(report, text[:500])


_of_quotation = lru_cache(maxsize=1000)(Locale.of_quotation)


def _apart(inlines: Sequence[Inline]) -> Iterator[Inline]:
    for at, inline in enumerate(inlines):
        if at and inline.kind == inlines[at - 1].kind == "citation":
            yield Inline(text="\u00a0")  # or notes 1 and 2 would read as 12
        yield inline


def _spans(inline: Inline, locale: Locale, report: Locale, is_source: bool) -> Iterator[Span]:
    match inline.kind:
        case "citation":
            yield Span(_NOTE, inline, locale)
        case "mark":
            yield Span(" ", _BETWEEN, locale)
            yield Span(UNSUPPORTED_MARK.replace(" ", "\u00a0"), inline, ENGLISH)
        case "label":
            yield Span(labels([inline.source]), inline, locale)
        case "break":
            yield Span("\n", inline, locale)
        case _:
            text = legal(inline.text).replace("\n", " ")
            yield Span(text, inline, of_quotation(report, text) if is_source else locale)


def _marked(whole: Sequence[Span], locale: Locale, is_source: bool) -> Iterator[Span]:
    base = locale.direction
    words = "".join(it.text for it in whole if it.inline.kind != "mark")
    before = after = ""
    if not is_source and (only := bidi.only_direction(words)) and only != base:
        # Such as a cell of Latin names in an Arabic table, which stays on the table's side.
        base = only
        before, after = bidi.marks_around("".join(it.text for it in whole), base)
    yield Span(before, _BETWEEN, locale)
    previous = ""
    for span in whole:
        kind, own = span.inline.kind, _own_direction(span, is_source)
        if kind in ("citation", "mark") and previous.isalnum():
            # It follows the sentence, and is no part of a foreign word that ends it.
            yield Span(bidi.marks_around(previous, base)[1], _BETWEEN, locale)
        if (own or base) == "rtl" and kind in ("text", "link"):
            span = replace(span, text=bidi.with_marks(span.text))
        is_mixed = is_source and bidi.only_direction(span.text) is None
        yield from _between_marks(span, own) if own and (own != base or is_mixed) else [span]
        previous = span.text.rstrip()[-1:] or previous
    yield Span(after, _BETWEEN, locale)


def _own_direction(span: Span, is_source: bool) -> Direction | None:
    kind = span.inline.kind
    if kind in ("code", "math", "mark") or (kind == "link" and span.text.isascii()):
        return "ltr"
    return span.locale.direction if is_source and any(map(str.isalpha, span.text)) else None


def _between_marks(span: Span, direction: Direction) -> Iterator[Span]:
    """The spaces around it stay outside."""
    start, core, end = span.text.partition(span.text.strip() or span.text)
    before, after = bidi.marks_around(core, direction)
    yield Span(start + before, _BETWEEN, span.locale)
    yield replace(span, text=core)
    yield Span(after + end, _BETWEEN, span.locale)
