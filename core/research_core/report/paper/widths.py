"""How wide text will be, in ems, and where a word that is too wide may break.

The estimates are for Noto Sans, and err on the wide side. They cannot be measured, since Word picks the font
on the reader's machine.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from research_core.prose.scripts import TRIPLED

# Lines break between the letters of kana, Chinese and Korean.
_SQUARE = "\u3042-\u3093\u30a2-\u30f3\u3400-\u9fff\uac00-\ud7a3"
# In Thai, Lao, Burmese and Khmer, lines break where a dictionary finds words, and in nonsense it finds none.
_WORD = re.compile(f"[^ \n{TRIPLED}{_SQUARE}]+|[{TRIPLED}]{{200,}}")
_NARROW, _WIDE = frozenset(" !'(),./:;I[]fijlrt|"), frozenset("%@MWmw—…")
_MONOSPACED = 0.61
_PIECE = 3  # ems between the places where a word may break


@lru_cache(maxsize=4096)
def _of_character(char: str) -> float:
    if is_attached(char):
        return 0
    if char in _NARROW:
        return 0.4
    if char in _WIDE:
        return 1
    if char.isascii():
        return 0.75 if char.isupper() else 0.61
    category = unicodedata.category(char)
    if category == "So":
        return 1.3
    if unicodedata.bidirectional(char) in ("R", "AL"):
        return 0.65
    return 0.7 if category == "Ll" else 1


def is_attached(char: str) -> bool:
    """Whether it takes no room of its own, as an accent or a joiner."""
    return unicodedata.category(char) in ("Mn", "Me", "Cf")


def width(text: str, *, is_code: bool = False) -> float:
    if is_code:
        return sum(max(_of_character(char), _MONOSPACED) for char in text)
    return sum(map(_of_character, text))


def words(text: str) -> list[str]:
    """The stretches inside which a line does not break."""
    return _WORD.findall(text)


def breaks(text: str, room: float, *, is_code: bool = False) -> Iterator[int]:
    """The offsets, in order, at which to allow a break inside the words that are wider than `room`."""
    piece = min(_PIECE, room / 3)
    for word in _WORD.finditer(text):
        if width(word[0], is_code=is_code) <= room:
            continue
        filled = 0.0
        for at, char in enumerate(word[0], word.start()):
            if filled >= piece and not unicodedata.category(char).startswith("M"):
                yield at
                filled = 0
            filled += width(char, is_code=is_code)
