"""Keep a headline, a caption or a box beside the body, if it says something that the body does not.

Otherwise its fact could not be cited, and pages that differ only there would count as one source.
"""

import re
from collections.abc import Iterator
from itertools import islice

from research_runner.tools.extract.html.article import letters
from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.layout import Layout
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parts import Parts
from research_runner.tools.extract.html.quantities import quantities

_MOST_CANDIDATES = 5000
_SHORT_LINE = 120
# Off news sites these may name a lunch menu, a share price or a plan, and not the site's furniture.
_ALSO_A_SUBJECT = re.compile(r"\b(?:menu|share|social|recommended|subscription)\b")
_NEVER_ADDED = ("comment", "byline", "hidden")


def additions(
    page: Page, body: list[Block], layout: Layout, parts: Parts, *, is_story: bool
) -> Iterator[Block]:
    chosen, region = set(body), layout.landmark or layout.container
    text = " ".join(block.text for block in body).lower()
    stated = set(re.findall(r"\d+(?:[.,]\d+)*", text))
    headline = next((block for block in page.blocks if block.marker == "# " and not block.is_links), None)
    for block in islice((block for block in page.blocks if block not in chosen), _MOST_CANDIDATES):
        box = parts.box_of(block)
        if block.is_links or block.element.in_noscript:
            continue
        if box and not _may_be_content(block, box, is_story=is_story):
            continue
        if block is headline:
            is_new = _adds_to(text, headline.text, page.metadata.title, stated)
        else:
            is_inside = region.tag != "body" and region.holds(box or block.element)
            # trafilatura judges a paragraph well. It is short lines that it drops unseen.
            is_near = (is_inside and (bool(box) or len(block.text) < _SHORT_LINE)) or not (box or is_story)
            is_new = is_near and bool(quantities(block.text) - stated) and not layout.is_among_links(block)
        if is_new:
            yield block


def _may_be_content(block: Block, box: Element, *, is_story: bool) -> bool:
    inside = filter(box.holds, islice(block.element.lineage(), 30))
    if box.linked > box.size / 5 or any(it.part in _NEVER_ADDED for it in (box, *inside)):
        return False
    if box.part == "aside" or box.tag == "footer":
        return True
    return not is_story and (block.kind == "row" or _ALSO_A_SUBJECT.search(box.names) is not None)


def _adds_to(text: str, headline: str, title: str, stated: set[str]) -> bool:
    numbers = quantities(headline) - stated
    if letters(headline) in letters(title):
        # The title is saved too, so only a figure needs keeping. A story spells out a single digit.
        return any(len(number) > 1 for number in numbers)
    stems = [word[:5] for word in re.findall(r"\w{4,}", headline[:300].lower())]
    return bool(numbers) or sum(stem not in text for stem in stems) >= max(1, len(stems) / 2)
