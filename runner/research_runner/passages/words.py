"""Turn text in any script into terms that can be compared."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from research_core.prose.languages import FUNCTION_WORDS
from research_core.prose.scripts import HIRAGANA, PAIRED, TRIPLED, fold
from research_runner.passages.english import BASE_FORMS

_RUN = re.compile(f"([{PAIRED}]+)|([{TRIPLED}]+)|([{HIRAGANA}]+)|([^\\W\\d_{PAIRED}{TRIPLED}{HIRAGANA}]+)")
_ANY_RUN = re.compile(_RUN.pattern.replace("(", "(?:"))
_ENDING = re.compile("(?<=...)(?:ies|ied|ings?|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LENGTH = 6


_IGNORED = frozenset(fold(word) for word in FUNCTION_WORDS["en"])
_FUNCTION_WORDS = frozenset(fold(word) for words in FUNCTION_WORDS.values() for word in words)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # Cutting to a fixed length is crude, but it works for every language that inflects by suffix.
    stem = _ENDING.sub("", BASE_FORMS.get(word, word)[:20])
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


def term_counts(folded: str) -> Counter[str]:
    """Faster than counting `words`, where words repeat."""
    counts = Counter[str]()
    for run, times in Counter(_ANY_RUN.findall(folded)).items():
        for term, _ in words(run):
            counts[term] += times
    return counts


def is_function_word(word: str) -> bool:
    return word in _FUNCTION_WORDS
