"""A line's spans as the runs that report.typ sets."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from research_core.report.paper import widths
from research_core.report.paper.notes import Note
from research_core.report.paper.spans import Span, legal
from research_core.report.quoting import is_web_url

Json = dict[str, Any]

_ARABIC_LETTERS = "\u0600-\u06ff\u0750-\u077f\u0870-\u08ff\ufb50-\ufdff\ufe70-\ufefc"
_ARABIC = re.compile(f"([{_ARABIC_LETTERS}](?:[{_ARABIC_LETTERS} \u200c\u200d]*[{_ARABIC_LETTERS}])?)")
_SPACES = re.compile("[ \t]+")
# Typst's memory grows with the square of the accents on one letter. Unicode's stream-safe text allows 30.
_MOST_ACCENTS = 30
_MANY_SIGNS = re.compile(rf"[^\w\s]{{{_MOST_ACCENTS},}}")


@dataclass(frozen=True)
class Run:
    text: str
    styles: tuple[str, ...] = ()
    """Keys of `styles` in report.typ."""
    url: str | None = None
    note: Note | None = None


def printable(text: str) -> str:
    return _MANY_SIGNS.sub(_with_fewer_accents, legal(text))


def _with_fewer_accents(signs: re.Match[str]) -> str:
    groups = groupby(signs[0], widths.is_attached)
    return "".join("".join(chars)[: _MOST_ACCENTS if is_attached else None] for is_attached, chars in groups)


def runs(line: Sequence[Span], doubted: set[int]) -> Iterator[Run]:
    for span in line:
        inline = span.inline
        if isinstance(inline, Note):
            yield Run(str(inline.number), note=inline)
        elif inline.kind == "mark":
            yield Run("[unsupported]", ("mark",))
        else:
            styles: list[str] = [*dict.fromkeys(inline.styles)]
            if inline.kind == "label":
                styles.append("strong")
            if inline.kind in ("code", "math"):
                styles.append("code")
            if inline.claim in doubted:
                styles.append("doubt")
            url = printable(inline.url or "")
            is_link = inline.kind == "link" and is_web_url(url)
            yield Run(_SPACES.sub(" ", printable(span.text)), tuple(styles), url if is_link else None)


def text_of(line: Sequence[Run]) -> str:
    return "".join(run.text for run in line)


def has_code(line: Sequence[Run]) -> bool:
    return any("code" in run.styles for run in line)


def with_breaks(line: Sequence[Run], room: float) -> Iterator[tuple[Run, list[str]]]:
    """Each run, in pieces between which a line may break. A word can span runs. `room` is in ems."""
    line = [part for run in line for part in _by_script(run)]
    text = text_of(line)
    breaks = deque(widths.breaks(text, room, is_code=has_code(line)))
    start = 0
    for run in line:
        end, pieces = start + len(run.text), []
        while breaks and breaks[0] < end:
            piece = text[start : breaks[0]]
            # In a row of dots or brackets, a line breaks only at a zero-width space.
            pieces.append(piece if any(map(str.isalnum, piece)) else piece + "\u200b")
            start = breaks.popleft()
        yield run, [*pieces, text[start:end]]
        start = end


def _by_script(run: Run) -> Iterator[Run]:
    """Arabic is a style, since its font needs a larger size to look as large as the others."""
    for index, text in enumerate(_ARABIC.split(run.text)):
        if text:
            yield Run(text, ("arabic", *run.styles) if index % 2 else run.styles, run.url, run.note)
