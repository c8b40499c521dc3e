"""Find where sentences end, in scripts with and without spaces."""

import re
from collections.abc import Iterator

from research_core.prose.abbreviations import is_inside_a_sentence

Span = tuple[int, int]

CLOSERS = "\"'”’»)）」』"
STOPS = ".!?…。！？؟।॥۔።။។"
_END = re.compile(
    rf"[.!?…؟।॥۔።။។][{CLOSERS}]{{0,3}}[†‡]{{0,6}}(?=\s)|[。！？]{{1,3}}[{CLOSERS}]{{0,3}}[†‡]{{0,6}}"
)
_NEXT = re.compile(r"\s{0,20}(.?)", re.DOTALL)
_IDENTIFIER = re.compile(r"\s{0,20}[a-z]{1,20}(?:[A-Z_\d]|\.[a-z])")


def ends(text: str, start: int = 0, stop: int | None = None) -> Iterator[int]:
    """The offset after each sentence of `text[start:stop]` that another one follows."""
    for match in _END.finditer(text, start, len(text) if stop is None else stop):
        if match[0][0] in "。！？" or not _goes_on(text, match):
            yield match.end()


def _goes_on(text: str, end: re.Match[str]) -> bool:
    following = next(_NEXT.finditer(text, end.end()))[1]
    if following.islower() and not _IDENTIFIER.match(text, end.end()):
        return True
    return end[0] in (".", "!") and is_inside_a_sentence(text, end.start())


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its edges."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
