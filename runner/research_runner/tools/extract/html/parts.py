"""Decide which part of the page each block is in: the content itself, a menu, a comment…"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from research_runner.tools.extract.html.article import Found
from research_runner.tools.extract.html.elements import Element, Part
from research_runner.tools.extract.html.page import Block

# Inside several parts, a block belongs to the one that is furthest from being content.
_RANK: dict[Part, int] = {"": 0, "aside": 1, "byline": 2, "comment": 3, "hidden": 4, "furniture": 5}
_NOTICE = re.compile("cookie|consent|gdpr")
_SECTIONS, _DEEPEST = ("article", "aside", "header", "main", "section"), 30


def held_by(blocks: Iterable[Block]) -> Counter[Element]:
    """How many characters of these blocks' prose each element holds."""
    held: Counter[Element] = Counter()
    for block in blocks:
        for element in block.element.lineage():
            if element in held:
                break
            held[element] = 0
        held[block.element] += block.prose
    for element in sorted(held, key=lambda element: -element.first):
        if element.parent:
            held[element.parent] += held[element]
    return held


def _may_wrap(element: Element, headlines: list[Element]) -> bool:
    """Whether an element can hold the content. A menu, footer or dialog can if its end tag is missing."""
    if element.tag not in ("nav", "footer", "dialog") or any(map(element.holds, headlines)):
        return True
    return element.tag == "nav" and element.linked < element.size / 5


def _around_the_article(blocks: list[Block]) -> set[Element]:
    """The site's own header and asides, on a page whose content is in one `article` element."""
    held = held_by(block for block in blocks if not block.element.is_hidden)
    article = max((it for it in held if it.tag == "article"), key=held.__getitem__, default=None)
    if article is None:
        return set()
    boxes = {
        it
        for it in held
        if it.tag in ("header", "aside")
        and not (it.holds(article) or article.holds(it))
        and not any(around.tag in _SECTIONS for around in islice(it.lineage(), 1, _DEEPEST))
    }
    if 2 * held[article] < max(held.values()) - sum(held[it] for it in boxes):
        return set()
    # If the article has no headline, the header that has one belongs to it.
    headlines = [block.element for block in blocks if block.marker == "# "][:5]
    if any(map(article.holds, headlines)):
        return boxes
    return {it for it in boxes if not any(map(it.holds, headlines))}


class Parts:
    """Sorts blocks into parts by the names of the elements around them.

    Names mislead, as when a page's wrapper is called "sidebar-layout". So the name of an element that holds
    most of the content is ignored.
    """

    def __init__(self, blocks: list[Block], found: Found) -> None:
        self._known: dict[Element, Element | None] = {}
        self._wrappers: set[Element] = set()
        around = _around_the_article(blocks)
        for element in around:
            element.part = "furniture"
        # Until the wrappers are known, `of` goes by names alone.
        plain = {block.text for block in blocks if not self.of(block)}
        originals = [block for block in blocks if not self.of(block) or block.text not in plain]
        article = held_by(block for block in originals if block in found)
        whole = held_by(block for block in originals if self.of(block) != "comment")
        in_article, in_page = max(article.values(), default=0), max(whole.values(), default=0)
        wrappers = {element for element, size in article.items() if size > in_article / 3}
        # Some sites hide a copy of the article; others hide the article until a script has run.
        hidden = sum(b.prose for b in originals if b in found and self.of(b) == "hidden")
        if hidden < in_article * 0.7:
            wrappers = {element for element in wrappers if element.part != "hidden"}
        # Where names alone would leave next to nothing, whatever holds most of the text is a wrapper.
        if sum(map(len, plain)) < max(200, in_page / 5):
            wrappers |= {element for element, size in whole.items() if size > in_page / 2}
        # A notice about cookies may well be longer than the page under it.
        own = [b for b in blocks if not self.of(b) and b.kind != "heading" and not b.is_links]
        headlines = [block.element for block in blocks if block.marker == "# "][:5]
        if sum(block.prose for block in own) > 15:
            wrappers = {
                it for it in wrappers if not _NOTICE.search(it.names) or any(map(it.holds, headlines))
            }
        self._wrappers = {element for element in wrappers - around if _may_wrap(element, headlines)}
        self._known = {}

    def of(self, block: Block) -> Part:
        box = self.box_of(block)
        return box.part if box else ""

    def box_of(self, block: Block) -> Element | None:
        """The element that puts a block in a part, or None for content."""
        if block.element in self._known:
            return self._known[block.element]
        path, box = [], None
        for element in block.element.lineage():
            if element in self._known:
                box = self._known[element]
                break
            path.append(element)
        for element in reversed(path):
            if element not in self._wrappers and _RANK[element.part] > _RANK[box.part if box else ""]:
                box = element
            self._known[element] = box
        return box
