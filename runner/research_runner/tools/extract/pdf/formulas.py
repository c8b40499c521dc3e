"""Put the parts of fractions and roots on their line, so that none stands as a number of its own."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from research_runner.tools.extract.pdf.phrases import phrases_of
from research_runner.tools.extract.pdf.words import Box, Word
from research_runner.tools.extract.spans import script

_MOST_WORDS = 12  # above or below a bar
_MOST_BARS = 50  # between two lines
_SINGLE_TERM = re.compile(r"[\d.,]+|[^\W\d]+")
_AXIS = 0.25  # how far a fraction's bar is above the line, in font sizes


def with_roots(words: list[Word]) -> list[Word]:
    """Move each root sign down to its line, where TeX hangs it higher, and put its index before it."""
    for at, sign in enumerate(words):
        if sign.text != "√":
            continue
        for word in words[max(at - 1, 0) : at + 3]:
            if word is sign or abs(word.baseline - sign.baseline) > 2 * sign.size:
                continue
            if abs(word.left - sign.right) < 0.2 * word.size:
                sign.baseline, word.follows_space = word.baseline, False
            elif sign.left < word.left < word.right < sign.right:
                sign.text, word.text = script(word.text, "raised") + sign.text, ""
    return [it for it in words if it.text]


def with_fractions(words: list[Word], rules: list[Box]) -> list[Word]:
    """Join a numerator, its bar and its denominator, which are drawn in that order, into one word."""
    if not rules:
        return words
    bars = sorted(rules, key=lambda it: it[1])
    heights = [it[1] for it in bars]
    joined: list[Word] = []
    at = 0
    while at < len(words):
        word, used = words[at], 1
        if joined and not word.turns and 0 < joined[-1].baseline - word.baseline < 2 * word.size:
            first, last = bisect_left(heights, word.baseline), bisect_right(heights, joined[-1].baseline)
            for bar in bars[first : min(last, first + _MOST_BARS)]:
                above = _within(bar, reversed(joined[-_MOST_WORDS:]), side=1)[::-1]
                below = _within(bar, words[at : at + _MOST_WORDS], side=-1)
                end = at + len(below)
                beside = [*joined[-len(above) - 1 : -len(above)], *words[end : end + 1]]
                if above and below and (fraction := _fraction(above, bar, below, beside)):
                    del joined[-len(above) :]
                    word, used = fraction, len(below)
                    break
        joined.append(word)
        at += used
    return joined


def _within(bar: Box, words: Iterable[Word], side: int) -> list[Word]:
    left, height, right, _ = bar
    return list(
        takewhile(
            lambda it: (
                left - 1 < it.left
                and it.right < right + 1
                and 0 < side * (it.baseline - height) < 2 * it.size
            ),
            words,
        )
    )


def _fraction(above: list[Word], bar: Box, below: list[Word], beside: list[Word]) -> Word | None:
    """The parts as one word, or None if the bar is only a line, such as the one over a total.

    A fraction's bar is as wide as its wider part, and has the rest of the formula beside it.
    """
    left, height, right, _ = bar
    size = above[0].size
    margins = [(part[0].left - left, right - part[-1].right) for part in (above, below)]
    fits = min(map(sum, margins)) < 0.5 * size and all(abs(a - b) < 0.3 * size for a, b in margins)
    level = [it for it in beside if abs(height - it.baseline - _AXIS * it.size) < 0.15 * it.size]
    if not (fits and level):
        return None
    text = f"{_term(above)}/{_term(below)}"
    return replace(level[0], text=text, left=left, right=right, follows_space=True)


def _term(words: list[Word]) -> str:
    text = " ".join(it.text for it in phrases_of(words))
    return text if _SINGLE_TERM.fullmatch(text) else f"({text})"
