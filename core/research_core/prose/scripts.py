"""Compare and measure text alike in scripts with and without spaces."""

import re
import unicodedata

PAIRED = "\u3400-\u9fff\U00020000-\U0003134f\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # Han, katakana, Hangul
TRIPLED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
HIRAGANA = "\u3041-\u309f"
_UNSPACED = re.compile(f"[{PAIRED}{TRIPLED}{HIRAGANA}]")
_RAISED_NUMBER = re.compile("[⁰¹²³⁴-⁹]{2,}|[₀-₉]{2,}")  # or lowered


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself as characters turn up."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        kind = unicodedata.category(char)
        if kind == "Nd":
            folded = str(unicodedata.digit(char))
        elif kind == "No":
            folded = " " + unicodedata.normalize("NFKC", char)  # 1999² is not 19992
        elif char == "，":
            folded = "、"  # it separates clauses, where "," may group digits
        else:
            parts = unicodedata.normalize("NFKD", char).casefold()
            kept = (part for part in parts if unicodedata.category(part) not in ("Mn", "Mc", "Me", "Cf"))
            folded = unicodedata.normalize("NFC", "".join(kept))
        if len(self) < 50_000:
            self[code] = folded
        return folded


_FOLDING = _Folding({ord("’"): "'", ord("٫"): ".", ord("٬"): ","})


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
