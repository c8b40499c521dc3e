"""Turn text in any script into terms that can be compared.

Stems are cut to a fixed length. That is crude, but works for every language that inflects by suffix, whereas
a Snowball stemmer must be told the language, which a short claim does not show.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from research_core.prose.languages import FUNCTION_WORDS
from research_core.prose.scripts import HIRAGANA, PAIRED, TRIPLED, fold
from research_runner.passages.english import BASE_FORMS

_RUN = re.compile(f"([{PAIRED}]+)|([{TRIPLED}]+)|([{HIRAGANA}]+)|([^\\W\\d_{PAIRED}{TRIPLED}{HIRAGANA}]+)")
_UNSPACED = re.compile(f"[{PAIRED}{TRIPLED}{HIRAGANA}]")
_WORD = re.compile(r"[^\W\d_]+")
_ONLY_LETTERS = "".join(chr(code) if chr(code).isalpha() else " " for code in range(128))
_ENDING = re.compile("(?<=...)(?:ies|ied|ings?|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LENGTH = 6
_IGNORED = frozenset(fold(word) for word in FUNCTION_WORDS["en"])
_FUNCTION_WORDS = frozenset(fold(word) for words in FUNCTION_WORDS.values() for word in words)


@lru_cache(maxsize=20_000)
def _term(word: str) -> str:
    """A word's stem, or nothing for a single letter or an English function word."""
    if len(word) < 2 or word in _IGNORED:
        return ""
    stem = _ENDING.sub("", BASE_FORMS.get(word, word)[:20])
    if len(stem) > 3 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return stem[:_STEM_LENGTH]


def words(folded: str) -> Iterator[tuple[str, str]]:
    """Each term with the word that gave it. Scripts without spaces give overlapping character runs."""
    for paired, tripled, hiragana, word in _RUN.findall(folded):
        if word:
            if term := _term(word):
                yield term, word
        elif not hiragana or len(hiragana) > 5:  # short runs of hiragana are grammar
            run, size = (paired, 2) if paired else (tripled or hiragana, 3)
            for at in range(max(1, len(run) - size + 1)):
                yield run[at : at + size], run[at : at + size]


def word_terms(folded: str) -> Iterator[str]:
    """Only the terms of `words`, and several times faster in scripts with spaces."""
    if folded.isascii():
        return filter(None, map(_term, folded.translate(_ONLY_LETTERS).split()))
    if _UNSPACED.search(folded):
        return (term for term, _ in words(folded))
    return filter(None, map(_term, _WORD.findall(folded)))


def is_function_word(word: str) -> bool:
    return word in _FUNCTION_WORDS
