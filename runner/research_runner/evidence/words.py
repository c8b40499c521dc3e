"""Turn text in any script into terms that can be compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from research_runner.evidence.languages import FUNCTION_WORDS

_PAIRED = "\u3400-\u9fff\U00020000-\U0003134f\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # Han, katakana, Hangul
_TRIPLED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
_HIRAGANA = "\u3041-\u309f"
_RUN = re.compile(
    f"([{_PAIRED}]+)|([{_TRIPLED}]+)|([{_HIRAGANA}]+)|([^\\W\\d_{_PAIRED}{_TRIPLED}{_HIRAGANA}]+)"
)
_UNSPACED = re.compile(f"[{_PAIRED}{_TRIPLED}{_HIRAGANA}]")
_ENDING = re.compile("(?<=...)(?:ies|ied|ings?|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LENGTH = 6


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
    return text.lower() if text.isascii() else text.translate(_FOLDING)


_IGNORED = frozenset(fold(word) for word in FUNCTION_WORDS["en"])
_FUNCTION_WORDS = frozenset(fold(word) for words in FUNCTION_WORDS.values() for word in words)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # Cutting to a fixed length is crude, but it works for every language that inflects by suffix.
    stem = _ENDING.sub("", word[:20])
    if len(stem) > 3 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return stem[:_STEM_LENGTH]


def words(folded: str) -> Iterator[tuple[str, str]]:
    """Each term with the word that gave it. Scripts without spaces give overlapping character runs."""
    for paired, tripled, hiragana, word in _RUN.findall(folded):
        if word:
            if len(word) > 1 and word not in _IGNORED:
                yield _stem(word), word
        elif not hiragana or len(hiragana) > 5:  # short runs of hiragana are grammar
            run, size = (paired, 2) if paired else (tripled or hiragana, 3)
            for at in range(max(1, len(run) - size + 1)):
                yield run[at : at + size], run[at : at + size]


def is_function_word(word: str) -> bool:
    return word in _FUNCTION_WORDS


def is_unspaced(text: str) -> bool:
    """Whether the text starts in a script that is compared by characters."""
    return _UNSPACED.match(text) is not None


def length_in_words(text: str) -> int:
    return len(_UNSPACED.sub(" ", text).split()) + len(_UNSPACED.findall(text)) // 2
