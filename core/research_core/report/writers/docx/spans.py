"""Cut a line into spans, each of one direction, script and language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from research_core.api.evidence import UNSUPPORTED_MARK
from research_core.prose.locales import ENGLISH, Locale
from research_core.report.paper import labels
from research_core.report.tree import Inline
from research_core.report.writers.docx import bidi, languages
from research_core.report.writers.docx.bidi import Direction
from research_core.report.writers.docx.markup import legal

_OBJECT = "\ufffc"  # holds a note's place
_BETWEEN = Inline()


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    inline: Inline
    """The one that it is a part of."""
    locale: Locale
    is_rtl: bool = False
    is_complex: bool = False


def spans(inlines: Sequence[Inline], locale: Locale, report: Locale, *, as_fields: bool) -> list[Span]:
    """`locale` is the paragraph's. With `as_fields`, each inline has a language and direction of its own."""
    whole = [it for inline in _apart(inlines) for it in _spans(inline, locale, report, as_fields) if it.text]
    if locale.direction == "rtl" or any(bidi.has_right_to_left(it.text) for it in whole):
        whole = list(_by_direction(list(_marked(whole, locale, as_fields)), locale.direction))
    return [part for it in whole for part in _by_script(it, report)]


def _apart(inlines: Sequence[Inline]) -> Iterator[Inline]:
    for at, inline in enumerate(inlines):
        if at and inline.kind == inlines[at - 1].kind == "citation":
            yield Inline(text="\u00a0")  # or notes 1 and 2 would read as 12
        yield inline


def _spans(inline: Inline, locale: Locale, report: Locale, as_fields: bool) -> Iterator[Span]:
    match inline.kind:
        case "citation":
            yield Span(_OBJECT, inline, locale)
        case "mark":
            yield Span(" ", _BETWEEN, locale)
            yield Span(UNSUPPORTED_MARK.replace(" ", "\u00a0"), inline, ENGLISH)
        case "label":
            yield Span(labels([inline.source]), inline, locale)
        case "break":
            yield Span("\n", inline, locale)
        case _:
            text = legal(inline.text).replace("\n", " ")
            yield Span(text, inline, _of_quotation(report, text) if as_fields else locale)


def _marked(whole: Sequence[Span], locale: Locale, as_fields: bool) -> Iterator[Span]:
    base = locale.direction
    words = "".join(it.text for it in whole if it.inline.kind != "mark")
    before = after = ""
    if not as_fields and (only := bidi.only_direction(words)) and only != base:
        # Such as a cell of Latin names in an Arabic table, which stays on the table's side.
        base = only
        before, after = bidi.fences("".join(it.text for it in whole), base)
    yield Span(before, _BETWEEN, locale)
    previous = ""
    for span in whole:
        kind, own = span.inline.kind, _own_direction(span, as_fields)
        if kind in ("citation", "mark") and previous.isalnum():
            # It follows the sentence, and is no part of a foreign word that ends it.
            yield Span(bidi.fences(previous, base)[1], _BETWEEN, locale)
        if (own or base) == "rtl" and kind in ("text", "link"):
            span = replace(span, text=bidi.with_marks(span.text))
        is_mixed = as_fields and bidi.only_direction(span.text) is None
        yield from _fenced(span, own) if own and (own != base or is_mixed) else [span]
        previous = span.text.rstrip()[-1:] or previous
    yield Span(after, _BETWEEN, locale)


def _own_direction(span: Span, as_fields: bool) -> Direction | None:
    kind = span.inline.kind
    if kind in ("code", "math", "mark") or (kind == "link" and span.text.isascii()):
        return "ltr"
    return span.locale.direction if as_fields and any(map(str.isalpha, span.text)) else None


def _fenced(span: Span, direction: Direction) -> Iterator[Span]:
    """The spaces around it stay outside."""
    start, core, end = span.text.partition(span.text.strip() or span.text)
    before, after = bidi.fences(core, direction)
    yield Span(start + before, _BETWEEN, span.locale)
    yield replace(span, text=core)
    yield Span(after + end, _BETWEEN, span.locale)


def _by_direction(whole: Sequence[Span], base: Direction) -> Iterator[Span]:
    directions, start = bidi.resolve("".join(it.text for it in whole), base), 0
    for span in whole:
        for it in re.finditer("L+|R+", directions[start : start + len(span.text)]):
            yield Span(span.text[it.start() : it.end()], span.inline, span.locale, is_rtl=it[0][0] == "R")
        start += len(span.text)


def _by_script(span: Span, report: Locale) -> Iterator[Span]:
    """A few words in another script than the paragraph's get their own language, and so their own font."""
    if span.text.isascii():
        yield span
        return
    for at, text in enumerate(languages.COMPLEX.split(span.text)):
        locale, is_complex = span.locale, at % 2 == 1
        if is_complex or span.is_rtl:
            foreign = text * (languages.slot(locale) != "bidi")
        else:
            foreign = "".join(languages.EAST_ASIAN.findall(text)) * (languages.slot(locale) != "eastAsia")
        if text:
            own = _of_quotation(report, foreign) if foreign else locale
            yield Span(text, span.inline, own, span.is_rtl, is_complex)


def _of_quotation(report: Locale, text: str) -> Locale:
    return _remembered(report, text[:500])


@lru_cache(maxsize=1000)
def _remembered(report: Locale, text: str) -> Locale:
    """Notes repeat their sources' titles and dates."""
    return report.of_quotation(text)
