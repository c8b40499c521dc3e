"""Read the article that a page carries as data, for a script or a frame to show."""

from html import escape, unescape

from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parser import parse
from research_runner.tools.extract.html.wall_phrases import CONSENT, SCRIPTS
from research_runner.tools.extract.html.walls import wall_reason

_BLANK = 80  # characters
_SHORTEST_ARTICLE = 300


def with_embedded_article(page: Page, content: list[Block]) -> list[Block]:
    size = _size(content)
    bodies = (thing.get("articleBody") for thing in page.metadata.things)
    if declared := max((body for body in bodies if isinstance(body, str)), key=len, default=""):
        blocks = _blocks(declared) if len(declared) > 2 * size else []
        return blocks if _size(blocks) > 2 * size else content
    # Other data may hold any text at all, so it is used only for a shell, and not for an error page.
    if size >= _BLANK or not page.metadata.embedded:
        return content
    reason, blocks = wall_reason(page, content), _blocks(page.metadata.embedded)
    if reason not in ("", SCRIPTS.reason, CONSENT.reason) or _size(blocks) < _SHORTEST_ARTICLE:
        return content
    return blocks if reason else content + blocks


def _blocks(body: str) -> list[Block]:
    """Parse a body that may be HTML, escaped HTML or plain text."""
    body = body if "</" in body else unescape(body)
    return parse(body if "</" in body else "<p>" + escape(body).replace("\n", "<p>")).blocks


def _size(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks)
