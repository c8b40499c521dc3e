"""Write raised, lowered and struck text so that it keeps its meaning and never joins a number."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

Level = Literal["raised", "lowered", ""]

VERTICAL_ALIGNMENTS: dict[str | None, Level] = {"superscript": "raised", "subscript": "lowered"}
"""The values of `vertAlign` in Word and Excel."""
NOTE_SIGNS = ("†", "‡", "††", "‡‡", "†††", "‡‡‡")
"""These replace the marks of footnotes, whose digits would count as figures and spoil quotations."""

_PLAIN = "0123456789+-−–=()"
SMALL_DIGITS = {
    "raised": str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"),
    "lowered": str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
}
# These are raised for looks alone: 1st, 2ème, Mme, Acme™.
_ORNAMENT = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|nde|me|lle|TM|[^\w+−–-]+|[ºª⁰¹²³⁴-⁹₀-₉]+")
_MARKS = re.compile(r"\d{1,3}(?:, ?\d{1,3})+")


class Span(NamedTuple):
    text: str
    level: Level = ""
    struck: bool = False


def inline(spans: Iterable[Span]) -> str:
    """Spans of one kind are joined first, since editors split them anywhere, even inside a word."""
    parts = []
    for struck, alike in groupby((it for it in spans if it.text), lambda it: it.struck):
        text = _levelled(alike)
        parts.append(_replace_core(text, f"~~{text.strip()}~~") if struck else text)
    return "".join(parts)


def script(text: str, level: Level, base: str = "") -> str:
    """m² and H₂O where Unicode has the characters, and otherwise x^n and x_(i+1). A number gets 10^6."""
    core = text.strip()
    if not level or not core or core == "*" or (level == "raised" and _ORNAMENT.fullmatch(core)):
        return text
    is_power = level == "raised" and base[-1:].isdecimal()
    if not is_power and (not core.strip(_PLAIN) or _MARKS.fullmatch(core)):
        return _replace_core(text, core.translate(SMALL_DIGITS[level]))
    sign = "^" if level == "raised" else "_"
    return _replace_core(text, sign + core if len(core) == 1 or core.isdecimal() else f"{sign}({core})")


def _levelled(spans: Iterable[Span]) -> str:
    runs = [
        Span("".join(it.text for it in alike), level) for level, alike in groupby(spans, lambda it: it.level)
    ]
    for at in range(len(runs) - 2):
        above, slash, below = runs[at : at + 3]
        is_fraction = (above.level, below.level) == ("raised", "lowered") and slash.text in ("/", "⁄")
        if is_fraction and above.text.isdecimal():
            runs[at], runs[at + 2] = Span(above.text), Span(below.text)
    parts: list[str] = []
    for run in runs:
        text = script(run.text, run.level, parts[-1] if parts else "")
        if parts and parts[-1][-1].isdigit() and text[0].isdecimal():
            parts.append(" ")
        parts.append(text)
    return "".join(parts)


def _replace_core(text: str, core: str) -> str:
    return text.replace(text.strip(), core, 1) if text.strip() else text
