"""Find where sentences end, in scripts with and without spaces."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

CLOSERS = "\"'”’»)）」』"
STOPS = ".!?…。！？؟।॥۔።။។"
_END = re.compile(rf"[.!?…؟।॥۔።။។][{CLOSERS}]{{0,3}}(?=\s)|[。！？]{{1,3}}[{CLOSERS}]{{0,3}}")
_LAST_WORD = re.compile(r"[^\W\d_][\w.]*$")
_NEXT = re.compile(r"\s{0,20}(.?)", re.DOTALL)
_ABBREVIATIONS = """mr mrs ms dr prof st mt jr sr vs cf al approx ca fig gen gov sen rep lt col sgt capt rev
    inc ltd co corp bros dept univ bzw vgl ggf sra mme"""
_BEFORE_NUMBERS = "no nos nr p pp vol ch sec art est jan feb mar apr jun jul aug sep sept oct nov dec"
_ALWAYS, _NUMBERED = frozenset(_ABBREVIATIONS.split()), frozenset(_BEFORE_NUMBERS.split())
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]|[A-ZА-Я]|[vz]")
_IDENTIFIER = re.compile(r"\s{0,20}[a-z]{1,20}(?:[A-Z_\d]|\.[a-z])")
_ORDINAL = re.compile(
    r"(?<=\d)\. (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|(?:Sept|Nov|Dez)ember|Oktober|Jahrh)"
)


def ends(text: str, start: int = 0, stop: int | None = None) -> Iterator[int]:
    """The offset after each sentence of `text[start:stop]` that another one follows."""
    for match in _END.finditer(text, start, len(text) if stop is None else stop):
        if match[0][0] in "。！？" or not _goes_on(text, match):
            yield match.end()


def _goes_on(text: str, end: re.Match[str]) -> bool:
    following = next(_NEXT.finditer(text, end.end()))[1]
    if following.islower() and not _IDENTIFIER.match(text, end.end()):
        return True
    if end[0] != ".":
        return False
    last = _LAST_WORD.search(text, max(0, end.start() - 12), end.start())
    if last is None:
        return _ORDINAL.match(text, end.start()) is not None
    word = last[0].lower()
    return (
        word in _ALWAYS or bool(_INITIALS.fullmatch(last[0])) or (word in _NUMBERED and following.isdigit())
    )


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its edges."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
