"""Cut a saved text into units that can be compared: sentences, short lines, items, rows and headings."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import Literal

from research_core.prose import sentences
from research_core.prose.scripts import fold, length_in_words
from research_core.prose.sentences import Span
from research_runner.comparison import stamps

Kind = Literal["prose", "fragment", "item", "row", "heading"]

_LINE = re.compile(r"^([ \t>]{0,40}(?= |[-*+•#|\d`~])|) ?(#{1,6} |[-*+•] |(?=\d{1,4}[.)] )|)(.*\S)", re.M)
_NUMBERED = re.compile(r"\d{1,4}[.)] ")
_INSIDE_A_DATE = re.compile(r"\d\. \d{1,4}\b(?! [^\W\d])")  # 3. 5. 2024
_SENTENCE = re.compile(rf"[{sentences.STOPS}][{sentences.CLOSERS}*_~]{{0,4}}(?:\[\^?\w{{1,4}}\]){{0,9}}\Z")
_ASIDE = re.compile(  # in brackets, or set off by a dot or a dash
    r"[(\[（][^()\[\]（）]{6,80}[)\]）]"
    r"|^[^·•|–—]{6,80}(?= [·•|–—] )|(?<= [·•|–—] )[^·•|–—]{6,80}(?= [·•|–—] |\Z)"
)
_MARKUP = re.compile(r"(?<=\])\([^()\s]{1,300}\)|\[\^\w{1,9}\]|(?<![\w\]])(?:\[\d{1,3}\]){1,9}")
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "‑": "-", "≠": "<>", "≤": "<=", "≥": ">=", "⁻": "-", "×": "x"}
)
_TOKEN = re.compile(r"((?:(?<![^\W\d])-)?\.?\d+(?:[.,:/]\d+)*|-(?=[$€£¥])|!=)|([^\W\d_]+)|([^\w\s`^])")
_OPENS_A_SENTENCE = re.compile(r"(?:The|This|These|Our|We|It|There|An?) [a-z]")
_UNIT = re.compile(r"\d ?([kKmMGT][A-Za-z]{0,3})\b")  # mW is not MW, nor Mb MB
_BANNER = 200  # characters of a line
_WRAPPED = 30  # characters; a shorter line was ended on purpose
_PROSE = 12  # words that make a sentence without a full stop


@dataclass(slots=True, eq=False)
class Unit:
    start: int
    end: int
    text: str
    key: str
    kind: Kind
    block: int
    """The number of its paragraph, list or table."""
    is_stamp: bool
    is_listed: bool = False
    level: int = 0
    """A heading's level, or 0."""
    header: str = ""
    """The key of its table's header, or of the item that it is nested in."""
    line: Span = (0, 0)
    """Its line, with those that were wrapped from it."""
    is_site_talk: bool = False
    """It reads like a greeting, an advert or a tip. Unlike a stamp, it counts when it is about a claim."""


def key_of(text: str) -> str:
    """The form in which texts are compared.

    It drops markup, case, spacing and punctuation, and keeps signs, decimals, symbols, units and cell
    borders.
    """
    tokens = _TOKEN.findall(fold(_MARKUP.sub("", text).translate(_TYPOGRAPHY)))
    return "".join(_UNIT.findall(text)) + "".join(
        f"{number} " if number else word or mark * (mark in "%‰" or unicodedata.category(mark)[0] == "S")
        for number, word, mark in tokens
    )


def units_of(text: str, most: int) -> list[Unit] | None:
    """A page's units in order, or None if it has over `most`. A stamp inside a line is its own unit."""
    is_stamp, units = cache(stamps.is_stamp), list[Unit]()
    for line in _lines(text):
        cuts = [] if line.kind in ("row", "heading") else sentences.ends(text, line.start + 4, line.end)
        cuts = [at for at in cuts if not _INSIDE_A_DATE.match(text, at - 2)]
        is_banner = line.kind in ("fragment", "item") and line.end - line.start <= _BANNER
        is_aside = is_banner and stamps.is_aside_title(fold(line.text))
        for span in pairwise([line.start, *cuts, line.end]):
            start, end = sentences.trim(text, *span)
            own, kind = " ".join(text[start:end].split()), line.kind
            if not (key := key_of(own)).strip("|"):
                continue
            stamped = is_stamp(own) and (kind != "heading" or not own[0].isdigit())
            for aside in [] if stamped or kind == "row" else _ASIDE.findall(own):
                if aside != own and stamps.is_dated_or_counted(aside) and is_stamp(aside):
                    units.append(Unit(start, end, aside, key_of(aside), "fragment", line.block, True))
                    own = own.replace(aside, "")
                    key = key_of(own)
            if len(units) >= most:
                return None
            is_long = kind == "fragment" and length_in_words(own) >= _PROSE
            if kind in ("fragment", "item") and (is_long or _SENTENCE.search(own[-60:])):
                kind = "prose"
            is_listed = line.kind in ("item", "row")
            unit = Unit(start, end, own, key, kind, line.block, stamped, is_listed, line.level, line.header)
            unit.line = line.start, line.end
            unit.is_site_talk = is_aside or (is_banner and stamps.is_site_talk(fold(own)))
            units.append(unit)
    _mark_menus(units)
    return units


def _lines(text: str) -> Iterator[Unit]:
    """Lines without their markers, with wrapped ones joined."""
    held: Unit | None = None
    block, is_code, table, group = 0, False, "", ""
    parents: dict[int, str] = {}
    for match in _LINE.finditer(text):
        marker, own = match[2], match[3]
        if own.startswith(("```", "~~~")) and "`" not in own.lstrip("`"):
            is_code = not is_code
            continue
        is_item = bool(marker or _NUMBERED.match(own))
        kind: Kind = "heading" if "#" in marker else "item" if is_item else "fragment"
        kind = "fragment" if is_code else "row" if own.startswith("|") else kind
        is_next = held is not None and text.count("\n", held.end, match.start()) == 1
        if held and is_next and kind == "fragment" and not is_code and _is_wrapped(held, own):
            held.end, held.text = match.end(), own
            continue
        if not (held and held.kind == kind != "heading" and (is_next or kind == "item")):
            block, table, group, parents = block + 1, "", "", {}
        if held:
            yield held
        held = Unit(match.start(3), match.end(), own, "", kind, block, False, level=marker.count("#"))
        if kind == "row":
            held.header = table + group
            if not table:
                table = "|" if stamps.is_stamp(own) and stamps.is_dated_or_counted(own) else key_of(own)
            elif len({cell.strip() for cell in own.split("|")} - {""}) == 1 and key_of(own).strip("|"):
                group = key_of(own).replace("|", "")
        elif kind == "item":
            depth = match.start(2) - match.start()
            parents = {at: key for at, key in parents.items() if at < depth}
            held.header, parents[depth] = next(reversed(parents.values()), ""), key_of(own)
    if held:
        yield held


def _is_wrapped(line: Unit, following: str) -> bool:
    if line.kind in ("row", "heading") or _SENTENCE.search(line.text[-60:]):
        return False
    if following.lstrip()[0].islower():
        return True
    if _OPENS_A_SENTENCE.match(following):
        return False
    is_joined = line.end - line.start > len(line.text)
    if not is_joined and (len(line.text) < _WRAPPED or stamps.is_apart(line.text)):
        return False
    return not any(stamps.is_dated_or_counted(it) and stamps.is_stamp(it) for it in (line.text, following))


def _mark_menus(units: list[Unit]) -> None:
    """A list is boilerplate as a whole if it has a menu's entries, or a title such as "Most read"."""
    above = ""
    for _, grouped in groupby(units, lambda unit: unit.block):
        block = list(grouped)
        is_list = block[0].is_listed and block[0].kind != "row"
        if is_list and (
            stamps.is_teaser_title(fold(above)) or stamps.is_menu([fold(it.text) for it in block] + [""])
        ):
            for unit in block:
                unit.is_stamp = True
        above = block[-1].text.rstrip(":：").rpartition(":")[2]
