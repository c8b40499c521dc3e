"""The words of a page with their positions, in the order in which the file draws them.

Each call to PDFium costs about a microsecond, so it is asked about whole words. Raised text is always a text
object of its own, so a word needs splitting only if its two ends lie in different objects.
"""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from pypdfium2 import raw

from research_runner.tools.extract.symbols import from_symbol_font

LINE_END_HYPHEN = "\x02"
"""PDFium's mark for a hyphen that ends a line."""
ACCENTS = dict(
    zip(
        "´`¨ˆ^˜~¯ˉ˘˙˚˝ˇ¸˛",
        "\u0301\u0300\u0308\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066a-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_LINE = re.compile(f"[^\n{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
_WORD = re.compile(r"[^ \r\t\xa0]+")
_SPACED_OUT = re.compile(r"(?=.*?(?:[^\W\d] ){3}[^\W\d])(?:\S ++)++\S?\s*+")
_ACCENT = re.compile(f"[{re.escape(''.join(ACCENTS))}]")
_MOST_CHARACTERS = 200_000  # on one page; a dense one has 10,000

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


@dataclass(slots=True)
class Word:
    """A word and its position, on a page that is turned so that the word runs from left to right."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    turns: int = 0
    """By how many quarter turns."""
    follows_space: bool = False
    struck: bool = False
    follows_border: bool = False


class _Style(NamedTuple):
    baseline: float
    size: float
    turns: int
    font: str


class Words:
    def __init__(self, text_page: Any) -> None:
        self._page = text_page
        count = raw.FPDFText_CountChars(text_page)
        self.is_whole = count <= _MOST_CHARACTERS
        codes = (raw.FPDFText_GetUnicode(text_page, at) for at in range(min(count, _MOST_CHARACTERS)))
        # A character for each index, which PDFium's own string of the page does not promise.
        self.text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
        self._styles: dict[int, _Style] = {}
        self._rectangle, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(128)

    def lines(self) -> Iterator[list[Word]]:
        """A line with right-to-left text comes a character at a time, to be put in order."""
        end = 0
        for line in _LINE.finditer(self.text):
            if RIGHT_TO_LEFT.search(line[0]):
                drawn = (at for at in range(*line.span()) if not raw.FPDFText_IsGenerated(self._page, at))
                yield [self._word(at, at + 1) for at in drawn]
                continue
            words: list[Word] = []
            for match in _WORD.finditer(self.text, *line.span()):
                pieces = self._pieces(*match.span())
                if match.start() > end:
                    # PDFium also makes up spaces, before raised text and accents, where there is no gap.
                    is_tight = not words or pieces[0].left - words[-1].right < 0.1 * pieces[0].size
                    is_made_up = is_tight and raw.FPDFText_IsGenerated(self._page, match.start() - 1)
                    pieces[0].follows_space = not is_made_up
                words += pieces
                end = match.end()
            yield self._closed_up(words, line.start()) if _SPACED_OUT.fullmatch(line[0]) else words

    def _closed_up(self, letters: list[Word], start: int) -> list[Word]:
        """Rejoin the letters of a widely spaced heading, after each of which PDFium has added a space."""
        words = letters[:1]
        for letter, match in zip(
            letters[1:], islice(_WORD.finditer(self.text, start), 1, None), strict=False
        ):
            is_near = 0 <= letter.left - words[-1].right < 0.45 * letter.size
            is_alike = (letter.baseline, letter.size) == (words[-1].baseline, words[-1].size)
            if is_near and is_alike and raw.FPDFText_IsGenerated(self._page, match.start() - 1):
                words[-1].text, words[-1].right = words[-1].text + letter.text, letter.right
            else:
                words.append(letter)
        return words

    def _pieces(self, start: int, end: int) -> list[Word]:
        if _ACCENT.search(self.text, start, end):
            return [self._word(at, at + 1) for at in range(start, end)]
        first = self._object(start)
        if end - start == 1 or first == self._object(end - 1):
            word = self._word(start, end, first)
            if word.right - word.left < 1.3 * word.size * (end - start):
                return [word]
            return [self._word(at, at + 1, first) for at in range(start, end)]  # spaced out over columns
        pieces = []
        for at in range(start + 1, end):
            if (current := self._object(at)) != first:
                pieces.append(self._word(start, at, first))
                start, first = at, current
        return [*pieces, self._word(start, end, first)]

    def _object(self, at: int) -> int:
        pointer = raw.FPDFText_GetTextObject(self._page, at)
        return ctypes.addressof(pointer.contents) if pointer else 0

    def _box(self, at: int, turns: int) -> Box:
        box = self._rectangle
        raw.FPDFText_GetLooseCharBox(self._page, at, box)
        return turned((box.left, box.bottom, box.right, box.top), turns)

    def _word(self, start: int, end: int, key: int = 0) -> Word:
        key = key or self._object(start)
        style = self._styles.get(key) or self._styles.setdefault(key, self._style(start))
        left, _, right, _ = self._box(start, style.turns)
        if end - start > 1:
            right = max(right, self._box(end - 1, style.turns)[2])
        text = from_symbol_font(self.text[start:end], style.font)
        return Word(text, left, right, style.baseline, style.size, style.turns)

    def _style(self, at: int) -> _Style:
        page, matrix, x, y = self._page, self._matrix, ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(page, at, matrix)
        raw.FPDFText_GetCharOrigin(page, at, x, y)
        raw.FPDFText_GetFontInfo(page, at, self._name, len(self._name), None)
        scale = raw.FPDFText_GetFontSize(page, at)
        a, b = (matrix.a, matrix.b) if scale >= 0 else (-matrix.a, -matrix.b)
        turns = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
        size = abs(scale * (matrix.d if turns % 2 == 0 else matrix.c))
        _, bottom, _, top = self._box(at, turns)
        if top - bottom > 4 * size:  # a bitmap font has units of its own
            size = top - bottom
        baseline = turned((x.value, y.value, x.value, y.value), turns)[1]
        if not (math.isfinite(baseline) and math.isfinite(size)):
            baseline = size = 0
        return _Style(baseline, max(size, 0.1), turns, self._name.value.decode("latin-1"))


def turned(box: Box, turns: int) -> Box:
    for _ in range(turns):
        box = (box[1], -box[2], box[3], -box[0])
    return box
