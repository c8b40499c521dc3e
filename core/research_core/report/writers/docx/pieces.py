"""Cut a line's spans further, since a run in Word has one direction, script and language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from research_core.prose.locales import Locale
from research_core.report.paper.spans import Span, needs_bidi, of_quotation, spans
from research_core.report.tree import Block
from research_core.report.writers.docx import bidi, languages


@dataclass(frozen=True, slots=True)
class Piece(Span):
    is_rtl: bool
    is_complex: bool = False


def pieces(line: Block, locale: Locale, report: Locale) -> list[Piece]:
    """`locale` is the line's."""
    return [
        part for it in _by_direction(spans(line, locale, report), locale) for part in _by_script(it, report)
    ]


def _by_direction(line: Sequence[Span], locale: Locale) -> Iterator[Piece]:
    text, start = "".join(it.text for it in line), 0
    directions = bidi.resolve(text, locale.direction) if needs_bidi(line, locale) else "L" * len(text)
    for span in line:
        for it in re.finditer("L+|R+", directions[start : start + len(span.text)]):
            yield Piece(span.text[it.start() : it.end()], span.inline, span.locale, is_rtl=it[0][0] == "R")
        start += len(span.text)


def _by_script(piece: Piece, report: Locale) -> Iterator[Piece]:
    """A few words in another script than the paragraph's get their own language, and so their own font."""
    if piece.text.isascii():
        yield piece
        return
    for at, text in enumerate(languages.COMPLEX.split(piece.text)):
        is_complex = at % 2 == 1
        if is_complex or piece.is_rtl:
            slot, letters = "bidi", text
        else:
            slot, letters = "eastAsia", "".join(languages.EAST_ASIAN.findall(text))
        is_foreign = letters and slot != languages.slot(piece.locale)
        if text:
            locale = of_quotation(report, letters) if is_foreign else piece.locale
            yield Piece(text, piece.inline, locale, piece.is_rtl, is_complex)
