"""Choose a passage and a highlight for a source that no check chose them for.

The evidence has a highlight only in a claim's main passage. Another source's passages are in the order of
its page, so the first of them is seldom the one that matters.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from research_core.prose import sentences
from research_core.prose.languages import FUNCTION_WORDS
from research_core.prose.scripts import PAIRED, TRIPLED, fold
from research_core.prose.sentences import Span

_TERM = re.compile(rf"([{PAIRED}{TRIPLED}]+)|([^\W{PAIRED}{TRIPLED}]+)")
_FUNCTION_WORDS = frozenset(fold(word) for words in FUNCTION_WORDS.values() for word in words)
_STEM_LENGTH = 6
_FEWEST_SHARED = 2  # one word in common is chance


def terms(text: str) -> set[str]:
    """The stems of its key words, and pairs of characters in scripts without spaces."""
    found: set[str] = set()
    for unspaced, word in _TERM.findall(fold(text)):
        found.update(map("".join, pairwise(unspaced)))
        if word and word not in _FUNCTION_WORDS:
            found.add(word.removesuffix("s")[:_STEM_LENGTH])
    return found


def closest(wanted: set[str], passages: Sequence[str]) -> tuple[int, Span | None]:
    """Which passage has the sentence with the most of these terms, and where.

    If no sentence has enough, it is the passage with the most of them. Of equals it is the longest, since a
    short one may be a bare heading.
    """
    most, best = _FEWEST_SHARED - 1, None
    for index, passage in enumerate(passages):
        for start, end in _sentences(passage):
            if (shared := len(terms(passage[start:end]) & wanted)) > most:
                most, best = shared, (index, (start, end))
    if best:
        return best
    ranks = [(len(terms(passage) & wanted), len(passage)) for passage in passages]
    return ranks.index(max(ranks)), None


def _sentences(text: str) -> Iterator[Span]:
    for line in re.finditer(".+", text):
        for start, end in pairwise([line.start(), *sentences.ends(text, *line.span()), line.end()]):
            yield sentences.trim(text, start, end)
