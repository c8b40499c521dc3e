"""Join words into phrases: the stretches of a line between wide gaps, such as a table's cells."""

import re
import unicodedata
from dataclasses import dataclass

from research_runner.tools.extract.pdf.footnotes import sign_footnotes
from research_runner.tools.extract.pdf.words import LINE_END_HYPHEN, Word
from research_runner.tools.extract.spans import Level, Span, inline, script
from research_runner.tools.extract.tables import is_value

_WIDE_GAP = 0.8  # like all distances here, in font sizes
_NARROW_GAP = 0.45  # enough to part two numbers
_SMALLER = 0.9
_THOUSANDS = re.compile(r"\D?\d{1,3} \d{3}(?:[.,]\d*)?")
_CURRENCIES = frozenset("$€£¥₹")
_LIGATURE = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]")
# TeX's bitmap fonts do not name their glyphs, so its ligatures come as their codes.
_TEX_LIGATURES = dict(
    zip("\x0b\x0c\x0e\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "ffi", "ff", "fi", "fl", "ffi", "ffl"], strict=True)
)
_TEX_LIGATURE = re.compile(r"[\x0b\x0c\x0e\x1b-\x1f](?:(?=[a-z]{2})|(?<=[a-z]{2}.))")
# TeX makes ≠ of a stroke and then =, and a degree sign of a raised ring.
_NEGATED = re.compile("\u0338 ?([=<>≤≥≡≈∼∈⊂⊆])")
_DEGREE = re.compile(r"(?<=\d)◦|◦(?=[CF]\b)")
_SURROGATES = re.compile("[\ud800-\udbff][\udc00-\udfff]")


@dataclass(slots=True)
class Phrase:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    turns: int

    def is_level_with(self, other: "Phrase") -> bool:
        return self.turns == other.turns and abs(self.baseline - other.baseline) < 0.5 * self.size

    def overlaps(self, other: "Phrase") -> bool:
        return self.turns == other.turns and self.left < other.right and other.left < self.right


class _Run:
    """A phrase that is still being built."""

    def __init__(self, word: Word) -> None:
        self.base = word
        """The last word that stands on the line."""
        self.last = word
        self.left, self.right = word.left, word.right
        self.spans = [Span(word.text, "", word.struck)]
        self.space = _WIDE_GAP
        """The width of its last space between two words."""

    def takes(self, word: Word) -> bool:
        base = self.base
        size = max(base.size, word.size)
        gap = (word.left - self.right) / size
        if len(self.spans) == 1 and base.text in _CURRENCIES and not word.text[0].isalpha():
            widest = 10.0  # accounts set the sign at the left of its cell
        elif word.text in _CURRENCIES and self.spans[0].text[0] in _CURRENCIES and is_value(base.text):
            return False  # this amount has its sign, so that one starts the next cell
        elif gap < _NARROW_GAP:
            widest = _NARROW_GAP
        elif is_value(base.text) and is_value(word.text):
            widest = _WIDE_GAP if _THOUSANDS.fullmatch(f"{base.text} {word.text}") else _NARROW_GAP
        elif base.text[-1].isalnum() and word.text[0].isalnum() and self.last is base:
            # The spaces of a line are alike, however far it was stretched.
            widest = min(max(_NARROW_GAP, 1.8 * self.space), _WIDE_GAP)
        else:
            widest = _WIDE_GAP
        return (
            word.turns == base.turns
            and abs(word.baseline - base.baseline) < (0.9 if word.size < _SMALLER * base.size else 0.7) * size
            and word.left > min(base.left, self.right - 2 * size)
            and gap < widest
            and not word.follows_border
        )

    def add(self, word: Word) -> None:
        gap = word.left - self.right
        is_apart = word.follows_space or gap > 0.25 * max(word.size, self.base.size)
        level = _level(word, self.base, is_apart)
        if (
            level == "lowered"
            and gap < -0.2 * word.size
            and self._ends_in_numerator()
            and word.text.isdigit()
        ):
            self.spans[-1] = Span(f"{self.spans[-1].text}/{word.text}")
            if len(self.spans) > 1 and self.spans[-2].text != " ":
                self.spans.insert(-1, Span(" "))
            self.right = max(self.right, word.right)
            return
        if not level:
            if (
                len(self.spans) < 4
                and (leading := _level(self.base, word, is_apart))
                and self._is_small(word)
            ):
                self.spans = [it._replace(level=leading) for it in self.spans]
            elif abs(word.baseline - self.base.baseline) > 0.1 * word.size or word.size != self.base.size:
                # Whatever such a change means, the digits on its two sides are not one number.
                is_changed = abs(word.size - self.base.size) > 0.15 * word.size or gap < -0.2 * word.size
                is_apart |= is_changed and self.spans[-1].text[-1].isdigit() and word.text[0].isdigit()
            self.base = word
        if is_apart:
            is_between_words = self.spans[-1].text[-1].isalpha() and word.text[0].isalnum()
            self.space = gap / word.size if is_between_words else _WIDE_GAP
            last = self.spans[-1]
            self.spans.append(Span(" ", level if level == last.level else "", word.struck and last.struck))
        is_nested = level and level == self.spans[-1].level and word.size < _SMALLER * self.last.size
        text = (
            script(word.text, _level(word, self.last, is_apart), self.last.text) if is_nested else word.text
        )
        self.spans.append(Span(text, level, word.struck))
        self.last = word
        self.right = max(self.right, word.right)

    def _ends_in_numerator(self) -> bool:
        *before, last = self.spans[-2:]
        return (
            last.level == "raised" and last.text.isdigit() and not any(it.text[-1].isalpha() for it in before)
        )

    def _is_small(self, word: Word) -> bool:
        return self.base.size < _SMALLER * word.size and sum(len(it.text) for it in self.spans) < 5


def _level(word: Word, base: Word, is_apart: bool) -> Level:
    rise = (word.baseline - base.baseline) / base.size
    if abs(rise) < 0.08 or word.size > 1.1 * base.size:
        return ""
    is_drop_capital = len(base.text) == 1 and base.text.isalpha() and base.size > 2.1 * word.size
    if word.size < _SMALLER * base.size:
        is_script = not is_drop_capital and (not is_apart or len(word.text) < 5)
    else:  # the words of a scan's text layer wander up and down
        is_script = not is_apart and abs(rise) > 0.15 and len(word.text) < 5
    return "" if not is_script else "raised" if rise > 0 else "lowered"


def phrases_of(words: list[Word]) -> list[Phrase]:
    runs: list[_Run] = []
    for word in words:
        if runs and runs[-1].takes(word):
            runs[-1].add(word)
        else:
            runs.append(_Run(word))
    sign_footnotes([it.spans for it in runs if any(span.level for span in it.spans)])
    return [
        Phrase(_typed(inline(it.spans)), it.left, it.right, it.base.baseline, it.base.size, it.base.turns)
        for it in runs
    ]


def _typed(text: str) -> str:
    text = _TEX_LIGATURE.sub(lambda it: _TEX_LIGATURES[it[0]], text)
    if text.isascii():
        return text
    text = _SURROGATES.sub(lambda it: it[0].encode("utf-16", "surrogatepass").decode("utf-16"), text)
    text = _NEGATED.sub(lambda it: unicodedata.normalize("NFC", f"{it[1]}\u0338"), text)
    text = _DEGREE.sub("°", text)
    text = _LIGATURE.sub(lambda it: unicodedata.normalize("NFKC", it[0]), text)
    # Inside a line, a soft hyphen that was drawn is a hyphen.
    return re.sub("[\xad\ufffe]$", LINE_END_HYPHEN, text).replace("\xad", "-")
