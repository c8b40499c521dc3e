"""Choose the blocks that are a page's content.

A news story is what trafilatura found, with the tables, code and lines inside it that the library drops.
Any other page loses only what is plainly not its content, since a short line may be the very fact.
Both get back what stands beside the body and has a figure that the body lacks.
"""

import re
from collections import Counter
from itertools import islice

from research_runner.tools.extract.html.additions import additions
from research_runner.tools.extract.html.article import Found, letters
from research_runner.tools.extract.html.genre import Genre
from research_runner.tools.extract.html.layout import Layout
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parts import Parts

_LONG = 50  # so many characters do not match by chance
_SMALL_PAGE = 1500  # characters; an index or a data sheet has no article to speak of


def choose(page: Page, found: Found, parts: Parts, genre: Genre) -> list[Block]:
    """`found` holds the blocks of trafilatura's article."""
    blocks = _without_fallbacks(page.blocks)
    if genre == "thread":
        return [block for block in blocks if parts.of(block) in ("", "comment", "byline")]
    plain = [block for block in blocks if not parts.of(block)]
    anchors = [block for block in plain if block in found and block.prose >= _LONG]
    if not plain:
        return []
    layout, is_story = Layout(anchors or plain), genre == "story" and bool(anchors)
    if is_story:
        body = _story(plain, found, layout, page.metadata.title)
    else:
        body = _reference(blocks, found, layout, parts)
    kept = {*body, *additions(page, body, layout, parts, is_story=is_story)}
    return [block for block in blocks if block in kept]


def _story(plain: list[Block], found: Found, layout: Layout, title: str) -> list[Block]:
    body = [at for at, block in enumerate(plain) if block in found and layout.container.holds(block.element)]
    first = next(at for at in body if plain[at].kind != "heading" or at == body[-1])
    homes = {block.element.parent for block in layout.anchors}
    has_one_headline = sum(block.marker == "# " for block in plain) == 1
    title = letters(title)

    seen: Counter[str] = Counter()

    def is_content(at: int, block: Block) -> bool:
        seen[block.text] += layout.container.holds(block.element)
        if len(block.text) >= _LONG and block.kind == "text" and seen[block.text] > found.get(block, 1):
            return False  # a pull quote, or a copy for another size of screen
        if block.kind == "heading" and at < first:
            is_headline = (block.marker == "# " and has_one_headline) or letters(block.text) in title
            if is_headline:
                return False
        if _only_points_elsewhere(block) or _is_caption(block):
            return False
        if not layout.container.holds(block.element):
            is_data = block.kind in ("row", "code") or block.element.in_panel or block.element.in_notes
            if is_data and not block.is_links and layout.landmark and layout.landmark.holds(block.element):
                return True
            return (block in found and len(block.text) >= _LONG) or layout.is_continued_by(block)
        if block in found or block.kind in ("row", "code"):
            return True
        if block.is_links or layout.is_teaser(block):
            return False
        if block.element.in_panel or block.element.in_notes or first < at < body[-1]:
            return True
        if block.kind == "heading":
            return at < first or any(after.kind in ("row", "code") for after in plain[at + 1 : at + 2])
        return block.kind == "item" or block.element.tag in ("dt", "dd") or block.element.parent in homes

    return [block for at, block in enumerate(plain) if is_content(at, block)]


def _reference(blocks: list[Block], found: Found, layout: Layout, parts: Parts) -> list[Block]:
    container, main = layout.container, layout.main
    is_small = sum(block.prose for block in blocks if not parts.of(block)) < _SMALL_PAGE
    headings = {letters(block.text) for block in blocks if block.kind == "heading"}

    def is_content(block: Block) -> bool:
        if box := parts.box_of(block):  # a manual sets notes and examples in sidebars
            return box.part in ("aside", "byline") and container.holds(box) and box.linked < box.size / 3
        if not is_small and _lists_contents(block, headings):
            return False
        if container.holds(block.element) or layout.is_continued_by(block, linked=1):
            return True
        if block.marker == "# " or block in found:
            return True
        if main and not main.holds(block.element):
            return False
        is_structure = block.kind in ("row", "code", "heading") or block.element.tag == "dt"
        return is_small or is_structure or not (block.is_links or layout.is_teaser(block))

    return list(filter(is_content, blocks))


def _only_points_elsewhere(block: Block) -> bool:
    """Whether a block is little but a link, such as "Read more: …"."""
    return block.kind in ("text", "item") and block.prose < 15 and block.linked > max(25, 3 * block.prose)


def _lists_contents(block: Block, headings: set[str]) -> bool:
    """Whether a block is a line of a table of contents, which would match a search as its section does."""
    if not block.links or block.prose >= 3 or block.kind not in ("item", "text"):
        return False
    is_local = block.kind == "item" and all(link.startswith("#") for link in block.links)
    return is_local or letters(block.text) in headings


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
