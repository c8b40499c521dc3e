"""Choose the blocks that are a page's content.

trafilatura is good at finding an article, but drops tables, code and short lines from inside it. So its
text only locates the content, and the blocks around that text are then taken from the page itself.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from research_runner.tools.extract.blocks import Block
from research_runner.tools.extract.elements import Element

_NOT_WORD = re.compile(r"[\W_]+")
_LONG = 30  # so many letters are unlikely to match by chance
_NEARLY_ALL = 0.9
_CAPTION = 200  # characters
_NOT_SECTIONS = ("p", "pre", "li", "ul", "ol", "dl", "dd", "table", "tbody", "blockquote")
_SMALL_PAGE = 1500  # characters; an index or a data sheet has no article to speak of


def choose(blocks: list[Block], article: str) -> list[Block]:
    """The blocks that `article` was made of, and those beside them that are not furniture."""
    found = _locate(blocks, article)
    anchors = [block for block in blocks if block in found and len(block.text) >= _LONG]
    if not anchors:
        return without_furniture(blocks)
    total = _size(anchors)
    held: Counter[Element] = Counter()
    for block in anchors:
        held.update(dict.fromkeys(block.element.lineage(), len(block.text)))
    # What holds much of the article is no furniture, though its class be "with-sidebar".
    plain = {b for b in blocks if b.element.furniture is None or held[b.element.furniture] > total / 3}
    plain_texts = {block.text for block in plain}
    small = _size(plain) < _SMALL_PAGE
    container = _container(held, total)

    def is_content(block: Block) -> bool:
        if block in found and len(block.text) >= _LONG:
            return block in plain or block.text not in plain_texts
        if block not in plain:
            return False
        inside = container in block.element.lineage()
        if block in found or block.kind in ("row", "code"):
            return inside or small or not _is_links(block)
        return small or (inside and not _is_links(block) and not _is_teaser(block, held))

    return list(filter(is_content, blocks))


def without_furniture(blocks: list[Block]) -> list[Block]:
    """All but what calls itself furniture, for a page in which no article was located."""
    half = _size(blocks) / 2

    def only_wraps(part: Element) -> bool:
        return part.size > half and part.tag not in ("nav", "noscript", "footer")

    return [b for b in blocks if b.element.furniture is None or only_wraps(b.element.furniture)]


def _container(held: Counter[Element], total: int) -> Element:
    """The innermost section of the page with nearly all of the article in it."""
    around = (e for e in held if held[e] >= _NEARLY_ALL * total and e.tag not in _NOT_SECTIONS)
    return max(around, key=lambda element: len([*element.lineage()]))


def _is_teaser(block: Block, held: Counter[Element]) -> bool:
    """Whether it sits in a box with none of the article, and mostly links or pictures."""
    boxes = list(takewhile(lambda element: element not in held, block.element.lineage()))
    if not boxes or boxes[-1].tag in _NOT_SECTIONS:
        return False
    box = boxes[-1]
    return box.linked > box.size / 3 or box.size < box.pictures * _CAPTION


def _locate(blocks: list[Block], article: str) -> set[Block]:
    lines = [_letters(line) for line in article.split("\n")]
    whole_lines, joined = set(filter(None, lines)), "".join(lines)
    if not joined:
        return set()
    found = [b for b in blocks if (key := _letters(b.text)) in whole_lines or _mostly_in(key, joined)]
    # Some sites repeat the article in a hidden element; others hide it until a script has run.
    visible = [block for block in found if not block.element.hidden]
    return set(visible if _size(visible) > len(joined) / 2 else found)


def _mostly_in(key: str, text: str) -> bool:
    last = len(key) - _LONG
    return last >= 0 and sum(key[start : start + _LONG] in text for start in (0, last // 2, last)) >= 2


def _letters(text: str) -> str:
    return _NOT_WORD.sub("", unicodedata.normalize("NFC", text))


def _size(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _is_links(block: Block) -> bool:
    return block.linked > len(block.text) / 2
