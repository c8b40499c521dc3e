"""Ask trafilatura for a page's article, and find the blocks that it was made of.

Its text is not used as it is, because it loses what markup means: exponents, icons, empty cells.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import trafilatura

from research_runner.tools.extract.html.page import Block

_NOT_WORD = re.compile(r"[\W_]+")
# Past this, trafilatura's copies of the tree would not fit in the extraction process.
_MOST_TAGS = 60_000
_SHORTEST_ARTICLE = 200
_RUN = 12  # letters


# The blocks of the article, each with how often the article has its text.
Found = dict[Block, int]


def locate(html: str, blocks: Iterable[Block]) -> Found:
    if html.count("<") > _MOST_TAGS:
        return {}
    article = trafilatura.extract(html, favor_precision=True, include_comments=False) or ""
    # Finding no article, it offers whatever is left: the title, a menu, "enable JavaScript".
    if len(article) < _SHORTEST_ARTICLE:
        return {}
    lines = [letters(line) for line in article.split("\n")]
    whole_lines = Counter(filter(None, lines))
    runs = {line[at : at + _RUN] for line in lines for at in range(0, len(line) - _RUN + 1, _RUN)}

    def times(block: Block) -> int:
        key = letters(block.text)
        if key in whole_lines:
            return whole_lines[key]
        if "\n" in block.text and (each := min(whole_lines[letters(it)] for it in block.text.split("\n"))):
            return each
        return int(len(key) >= 3 * _RUN and _covered(key, runs) > len(key) / 2)

    return {block: count for block in blocks if (count := times(block))}


def letters(text: str) -> str:
    return _NOT_WORD.sub("", unicodedata.normalize("NFKC", text))


def _covered(key: str, runs: set[str]) -> int:
    at = covered = 0
    while at < len(key):
        is_hit = key[at : at + _RUN] in runs
        covered += _RUN * is_hit
        at += _RUN if is_hit else 1
    return covered
