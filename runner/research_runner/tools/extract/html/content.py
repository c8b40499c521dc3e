"""Choose the blocks that are a page's content.

A news story is what trafilatura found, with the tables, code and lines inside it that the library drops.
Any other page loses only what is plainly not its content, since a short line may be the very fact.
"""

import re
from collections import Counter
from itertools import islice, takewhile

from research_runner.tools.extract.html.article import Found, letters
from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.genre import Genre
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parts import Parts, held_by

_LONG = 50  # so many characters do not match by chance
_NEARLY_ALL = 0.9
_NOT_SECTIONS = ("p", "pre", "li", "ul", "ol", "dl", "dd", "table", "tbody", "blockquote")
_SMALL_PAGE = 1500  # characters; an index or a data sheet has no article to speak of
_CAPTION = 200
_DEEPEST_BOX = 30


def choose(page: Page, found: Found, parts: Parts, genre: Genre) -> list[Block]:
    """`found` holds the blocks of trafilatura's article."""
    blocks = _without_fallbacks(page.blocks)
    if genre == "thread":
        return [block for block in blocks if parts.of(block) in ("", "comment", "byline")]
    plain = [block for block in blocks if not parts.of(block)]
    anchors = [block for block in plain if block in found and block.prose >= _LONG]
    if not plain:
        return []
    if genre == "story" and anchors:
        return _story(plain, found, _Article(anchors), page.metadata.title)
    return _reference(blocks, found, _Article(anchors or plain), parts)


class _Article:
    """Where on the page some blocks are."""

    def __init__(self, anchors: list[Block]) -> None:
        self.anchors = anchors
        self._held = held_by(anchors)
        self.container = _container(self._held)
        landmarks = [
            it for it in self.container.lineage() if it.tag in ("article", "main") or it.names == "main"
        ]
        self.landmark = next(iter(landmarks), None)
        self.main = next((it for it in landmarks if it.tag != "article"), None)

    def is_teaser(self, block: Block) -> bool:
        """Whether it sits in a box with none of the article, and mostly links or pictures."""
        around = islice(block.element.lineage(), _DEEPEST_BOX)
        boxes = list(takewhile(lambda element: element not in self._held, around))
        if not boxes or boxes[-1].tag in _NOT_SECTIONS or block.kind in ("row", "code"):
            return False
        return boxes[-1].linked > boxes[-1].size / 3 or boxes[-1].size < boxes[-1].pictures * _CAPTION

    def is_continued_by(self, block: Block, *, linked: float = 0.2) -> bool:
        """Whether it is in a twin of the container, as the entries of a live report are.

        At most the share `linked` of the twin may be links.
        """
        first = self.container
        around = islice(block.element.lineage(), _DEEPEST_BOX)
        twin = next((element for element in around if element.parent is first.parent), None)
        if twin is None or not (first.names or first.tag in ("article", "section")):
            return False
        return (twin.tag, twin.names) == (first.tag, first.names) and twin.linked <= twin.size * linked


def _story(plain: list[Block], found: Found, article: _Article, title: str) -> list[Block]:
    body = [at for at, block in enumerate(plain) if block in found and article.container.holds(block.element)]
    first = next(at for at in body if plain[at].kind != "heading" or at == body[-1])
    homes = {block.element.parent for block in article.anchors}
    has_one_headline = sum(block.marker == "# " for block in plain) == 1
    title = letters(title)

    seen: Counter[str] = Counter()

    def is_content(at: int, block: Block) -> bool:
        seen[block.text] += article.container.holds(block.element)
        if len(block.text) >= _LONG and block.kind == "text" and seen[block.text] > found.get(block, 1):
            return False  # a pull quote, or a copy for another size of screen
        if block.kind == "heading" and at < first:
            is_headline = (block.marker == "# " and has_one_headline) or letters(block.text) in title
            if is_headline:
                return False
        if _only_points_elsewhere(block) or _is_caption(block):
            return False
        if not article.container.holds(block.element):
            is_data = block.kind in ("row", "code") or block.element.in_panel or block.element.in_notes
            if is_data and not block.is_links and article.landmark and article.landmark.holds(block.element):
                return True
            return (block in found and len(block.text) >= _LONG) or article.is_continued_by(block)
        if block in found or block.kind in ("row", "code"):
            return True
        if block.is_links or article.is_teaser(block):
            return False
        if block.element.in_panel or block.element.in_notes or first < at < body[-1]:
            return True
        if block.kind == "heading":
            return at < first or any(after.kind in ("row", "code") for after in plain[at + 1 : at + 2])
        return block.kind == "item" or block.element.tag in ("dt", "dd") or block.element.parent in homes

    return [block for at, block in enumerate(plain) if is_content(at, block)]


def _reference(blocks: list[Block], found: Found, article: _Article, parts: Parts) -> list[Block]:
    container, main = article.container, article.main
    is_small = sum(block.prose for block in blocks if not parts.of(block)) < _SMALL_PAGE

    def is_content(block: Block) -> bool:
        if box := parts.box_of(block):  # a manual sets notes and examples in sidebars
            return box.part in ("aside", "byline") and container.holds(box) and box.linked < box.size / 3
        if not is_small and _lists_contents(block):
            return False
        if container.holds(block.element) or article.is_continued_by(block, linked=1):
            return True
        if block.marker == "# " or block in found:
            return True
        if main and not main.holds(block.element):
            return False
        is_structure = block.kind in ("row", "code", "heading") or block.element.tag == "dt"
        return is_small or is_structure or not (block.is_links or article.is_teaser(block))

    return list(filter(is_content, blocks))


def _container(held: Counter[Element]) -> Element:
    """The innermost section of the page with nearly all of the text in it."""
    total = max(held.values())
    around = (it for it, size in held.items() if size >= _NEARLY_ALL * total and it.tag not in _NOT_SECTIONS)
    return max(around, key=lambda element: element.first if total else -element.first)


def _only_points_elsewhere(block: Block) -> bool:
    """Such as "Read more: …"."""
    return block.kind in ("text", "item") and block.prose < 15 and block.linked > max(25, 3 * block.prose)


def _lists_contents(block: Block) -> bool:
    """A line of a table of contents would match a search as well as its section does."""
    is_local = bool(block.links) and all(link.startswith("#") for link in block.links)
    return is_local and block.kind == "item" and block.prose < 3


def _is_caption(block: Block) -> bool:
    around = [element.tag for element in islice(block.element.lineage(), 3)]
    return block.kind == "text" and "figure" in around and "blockquote" not in around


def _without_fallbacks(blocks: list[Block]) -> list[Block]:
    """`noscript` may hold the whole content, but also a copy of it, or a plea to turn JavaScript on."""
    shown = {block.text for block in blocks if not block.element.in_noscript}

    def is_fallback(block: Block) -> bool:
        is_plea = len(block.text) < 300 and re.search(r"(?i)javascript|\bjs\b", block.text) is not None
        return is_plea or block.text in shown

    return [block for block in blocks if not (block.element.in_noscript and is_fallback(block))]
