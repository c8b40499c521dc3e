"""Recognise what a site sends with status 200 in place of a page: a challenge, an error, a wall.

Words alone prove nothing, since an article about captchas has them all. A wall also has nothing else to say.
"""

import re

from research_runner.tools.extract.html import wall_phrases as phrases
from research_runner.tools.extract.html.metadata import Metadata
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.wall_phrases import WALLS, Wall

_LONGEST = max(wall.longest for wall in WALLS)
_MOST_BLOCKS = 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")
_QUOTED = re.compile(r'["“«„][^"“”«»]{1,200}["”»“]|(?<!\w)[\'‘][^\'‘]{1,200}\'(?!\w)')
_TITLE_PARTS = re.compile(r" [|·•–—:/-] |: | :: ")
_STATES_SOMETHING = re.compile(r"\d|\w \w+\.$|.{35}")  # as opposed to a button or a label
_ONE_STATEMENT = 60  # characters
_FEW_STATEMENTS = 250


def wall_reason(page: Page, content: list[Block]) -> str:
    """Why this is not the page that was asked for, or nothing if it is."""
    content = _without_teasers(content) if len(content) <= _MOST_BLOCKS else content
    if len(content) > _MOST_BLOCKS or sum(block.prose for block in content) > _LONGEST:
        return ""
    # With no content, whatever is left says why: a dialog, a notice for browsers without scripts.
    is_blank = all(block.kind == "heading" for block in content)
    said = _Said(page.metadata, page.blocks[:_MOST_BLOCKS] if is_blank else content, content)
    if said.runs_a_challenge():
        return phrases.CHALLENGE.reason
    has_data = any(block.kind in ("row", "code") and block.prose > 20 for block in content)
    if has_data and other_statements(content):
        return ""
    return next((wall.reason for wall in WALLS if said.shows(wall)), "")


def other_statements(blocks: list[Block], wall: Wall | None = None) -> int:
    """The characters in sentences that are neither about this visit nor on the wall's topic."""
    prose = (block for block in blocks if not block.is_links and block.kind != "heading")
    texts = (_QUOTED.sub("…", _plain(block.text)) for block in prose)
    sentences = (sentence for text in texts for sentence in _SENTENCE_END.split(text))
    return sum(
        len(sentence)
        for sentence in sentences
        if _STATES_SOMETHING.search(sentence)
        and not phrases.ABOUT_THE_VISIT.search(sentence)
        and not (wall and wall.topic.search(sentence))
        and not any(it.sentence.search(sentence) or it.heading.fullmatch(sentence) for it in WALLS)
    )


class _Said:
    def __init__(self, metadata: Metadata, blocks: list[Block], content: list[Block]) -> None:
        self._content, self._metadata = content, metadata
        self._size = sum(block.prose for block in content)
        texts = (block.text[:_LONGEST] for block in blocks if not block.is_links)
        self._text = _QUOTED.sub("", _plain("\n".join(texts)))
        title = _plain(metadata.title)
        headings = [block for block in blocks if block.kind == "heading" and not block.is_links]
        headlines = (_plain(block.text[:300]) for block in headings[:2] or blocks[:1])
        self._headings = [title, *_TITLE_PARTS.split(title), *headlines]
        self._explains = phrases.EXPLAINS.search(self._text) is not None
        self._is_a_guide = any(map(phrases.TITLE_OF_A_GUIDE.search, self._headings))

    def runs_a_challenge(self) -> bool:
        wall, widgets = phrases.CHALLENGE, [widget.lower() for widget in self._metadata.widgets]
        if self._size > wall.longest:
            return False
        other = other_statements(self._content, wall)
        if phrases.CHALLENGE_CODE.search("\n".join((*widgets, *self._metadata.scripts)).lower()):
            return other < _FEW_STATEMENTS or any(map(wall.heading.fullmatch, self._headings))
        is_a_form = any(re.match("input (?:email|tel|password)", widget) for widget in widgets)
        has_captcha = any(phrases.CAPTCHA_WIDGET.search(it) for it in widgets if not it.startswith("script"))
        is_all = not other and self._size < 500 and wall.topic.search(self._text or "captcha") is not None
        return has_captcha and is_all and not is_a_form

    def shows(self, wall: Wall) -> bool:
        headings = [text for text in self._headings if wall.heading.fullmatch(text)]
        is_said = wall.sentence.search(self._text) is not None
        if wall is phrases.LOGIN:
            is_said |= any(widget.startswith("input password") for widget in self._metadata.widgets)
        if self._size > wall.longest or not (headings or is_said):
            return False
        other = other_statements(self._content, wall)
        if not headings:
            return not (other or self._is_a_guide) and self._size <= wall.longest / 2
        if self._explains and not (is_said and other < _ONE_STATEMENT and not self._is_a_guide):
            return False
        if is_said:
            return other < max(200, self._size / 2)
        # A story may be called "Access denied", but hardly "Page not found" or "503 Service Unavailable".
        is_telling = wall is phrases.MISSING or any(re.search(r"\b[45]\d\d\b", it) for it in headings)
        is_unlisted = "noindex" in self._metadata.meta.get("robots", "").lower()
        return other < _FEW_STATEMENTS if is_telling or is_unlisted else not other and self._size < 500


def _without_teasers(blocks: list[Block]) -> list[Block]:
    """An error page offers other pages: a headline that is a link, and a line under it."""
    previous = [None, *blocks]
    return [
        block
        for block, before in zip(blocks, previous, strict=False)
        if block.kind == "heading" or not (before and before.kind == "heading" and _leads_away(before))
    ]


def _leads_away(heading: Block) -> bool:
    return heading.is_links and heading.marker != "# " and not any("#" in link for link in heading.links)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'").strip()
