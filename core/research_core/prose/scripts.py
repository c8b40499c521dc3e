"""Compare and measure text alike in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Callable

# Scripts without spaces between words, whose characters are compared in pairs or in triples.
PAIRED = "\u3400-\u9fff\U00020000-\U0003134f\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # Han, katakana, Hangul
TRIPLED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
HIRAGANA = "\u3041-\u309f"
_UNSPACED = re.compile(f"[{PAIRED}{TRIPLED}{HIRAGANA}]")
_RAISED_NUMBER = re.compile("[⁰¹²³⁴-⁹]{2,}|[₀-₉]{2,}")  # or lowered


class Translation(dict[int, str]):
    """A table for `str.translate` that asks `replace` about each character once, when it first turns up."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        replaced = self._replace(chr(code))
        if len(self) < 50_000:
            self[code] = replaced
        return replaced


# A full-width comma separates clauses, and must not become the "," that groups digits.
_PUNCTUATION = {"’": "'", "٫": ".", "٬": ",", "，": "、"}


def _fold_character(char: str) -> str:
    kind = unicodedata.category(char)
    if kind == "Nd":
        return str(unicodedata.digit(char))
    if kind == "No":
        return " " + unicodedata.normalize("NFKC", char)  # 1999² is not 19992
    parts = unicodedata.normalize("NFKD", char).casefold()
    kept = (part for part in parts if unicodedata.category(part) not in ("Mn", "Mc", "Me", "Cf"))
    return _PUNCTUATION.get(char) or unicodedata.normalize("NFC", "".join(kept))


_FOLDING = Translation(_fold_character)


def fold(text: str) -> str:
    """Lower case and ASCII digits, without accents, width variants or invisible characters."""
    if text.isascii():
        return text.lower()
    return _RAISED_NUMBER.sub(lambda it: f" {unicodedata.normalize('NFKC', it[0])}", text).translate(_FOLDING)


def is_unspaced(text: str) -> bool:
    """Whether the text starts in a script that is compared by characters."""
    return _UNSPACED.match(text) is not None


def length_in_words(text: str) -> int:
    return len(_UNSPACED.sub(" ", text).split()) + len(_UNSPACED.findall(text)) // 2
