"""Put a line's styles where Markdown can write them.

CommonMark shows the asterisks of `**a **`, and of `これは**「重要」**です`: a style cannot begin or end with
a space, nor with punctuation that has a letter on its other side. So such edges are left outside it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from research_core.report.tree import Inline, Style

_PIECE = re.compile(r"[^\W_]+|.", re.DOTALL)


def fitted(inlines: Sequence[Inline]) -> list[Inline]:
    pieces = list(_pieces(inlines))
    for style in get_args(Style):
        for is_styled, group in groupby(enumerate(list(pieces)), key=lambda it: style in it[1].styles):
            if is_styled:
                run = [at for at, _ in group]
                _shrink(pieces, run, style, outward=-1)
                _shrink(pieces, run[::-1], style, outward=1)
    return pieces


def without(inline: Inline, *styles: Style) -> Inline:
    return inline.model_copy(update={"styles": tuple(it for it in inline.styles if it not in styles)})


def _pieces(inlines: Sequence[Inline]) -> Iterator[Inline]:
    for inline in inlines:
        if inline.kind != "text":
            yield inline
        elif inline.styles:
            yield from (Inline(text=text, styles=inline.styles) for text in _PIECE.findall(inline.text))
        elif inline.text:
            yield inline


def _shrink(pieces: list[Inline], run: Sequence[int], style: Style, *, outward: int) -> None:
    for at in run:
        outside = _edge(pieces[at + outward], -outward) if 0 <= at + outward < len(pieces) else "space"
        inside = _edge(pieces[at], outward)
        if inside == "letter" or (inside == "sign" and outside != "letter"):
            return
        pieces[at] = without(pieces[at], style)


def _edge(piece: Inline, side: int) -> str:
    """What is written at its left (-1) or its right (1)."""
    if piece.kind != "text":
        return "space" if piece.kind == "break" else "sign"
    char = piece.text[0 if side < 0 else -1]
    return "space" if char.isspace() else "sign" if unicodedata.category(char)[0] in "PS" else "letter"
