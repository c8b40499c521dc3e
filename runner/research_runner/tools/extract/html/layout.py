"""Where a page's main text sits, and how other blocks stand to it."""

from collections import Counter
from itertools import islice, takewhile

from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.page import Block
from research_runner.tools.extract.html.parts import held_by

_DEEPEST_BOX = 30
_CAPTION = 200  # characters; a box with less text for each picture is a gallery
_NOT_SECTIONS = ("p", "pre", "li", "ul", "ol", "dl", "dd", "table", "tbody", "blockquote")
_NEARLY_ALL = 0.9


class Layout:
    """Finds the main text's container from `anchors`, the blocks that surely belong to that text."""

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
        """Whether a block is in a box that has none of the article, and mostly links or pictures."""
        box = self._box_beside(block)
        if not box or box.tag in _NOT_SECTIONS or block.kind in ("row", "code"):
            return False
        return box.linked > box.size / 3 or box.size < box.pictures * _CAPTION

    def is_among_links(self, block: Block) -> bool:
        box = self._box_beside(block)
        return box is not None and (box.linked > box.size / 5 or box.pictures > 1)

    def _box_beside(self, block: Block) -> Element | None:
        """The outermost element around a block that holds none of the article."""
        around = islice(block.element.lineage(), _DEEPEST_BOX)
        return next(reversed(list(takewhile(lambda element: element not in self._held, around))), None)

    def is_continued_by(self, block: Block, *, linked: float = 0.2) -> bool:
        """Whether a block is in a sibling of the container with the same tag and names, as in a live blog.

        At most the share `linked` of that sibling may be links.
        """
        first = self.container
        around = islice(block.element.lineage(), _DEEPEST_BOX)
        twin = next((element for element in around if element.parent is first.parent), None)
        if twin is None or not (first.names or first.tag in ("article", "section")):
            return False
        return (twin.tag, twin.names) == (first.tag, first.names) and twin.linked <= twin.size * linked


def _container(held: Counter[Element]) -> Element:
    """The innermost section of the page with nearly all of the text in it."""
    total = max(held.values())
    around = (it for it, size in held.items() if size >= _NEARLY_ALL * total and it.tag not in _NOT_SECTIONS)
    return max(around, key=lambda element: element.first if total else -element.first)
