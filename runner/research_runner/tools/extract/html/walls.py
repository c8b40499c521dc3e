"""Recognise a wall: a challenge, an error or a login form that a site sends with status 200.

Words alone prove nothing, since an article about captchas has them all. So a page counts as a wall only if it
also says little else.
"""

import re
from collections.abc import Iterable, Iterator

from research_runner.tools.extract.html import wall_phrases as phrases
from research_runner.tools.extract.html.metadata import Metadata
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.quantities import figures
from research_runner.tools.extract.html.wall_phrases import WALLS, Wall

_LONGEST = max(wall.longest for wall in WALLS)
_MOST_BLOCKS = 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")
_QUOTED = re.compile(r'["“«„][^"“”«»]{1,200}["”»“]|(?<!\w)[\'‘][^\'‘]{1,200}\'(?!\w)')
_TITLE_PARTS = re.compile(r" [|·•–—:/-] |: | :: ")
_STATES_SOMETHING = re.compile(r"\d|\w \w+\.$|.{35}")  # as opposed to a button or a label
_STATUS_CODES = {str(code) for code in (401, 403, 404, 410, 429, 451, *range(500, 505), *range(520, 527))}
_ONE_STATEMENT = 60  # characters
_FEW_STATEMENTS = 250


def wall_reason(page: Page, content: list[Block]) -> str:
    """Why this is not the page that was asked for, or nothing if it is."""
    content = _without_teasers(content) if len(content) <= _MOST_BLOCKS else content
    if len(content) > _MOST_BLOCKS or sum(block.prose for block in content) > _LONGEST:
        return ""
    # With no content, whatever is left says why: a dialog, a notice for browsers without scripts.
    is_blank = all(block.kind == "heading" for block in content)
    signs = _Signs(page.metadata, page.blocks[:_MOST_BLOCKS] if is_blank else content, content)
    if signs.runs_a_challenge():
        return phrases.CHALLENGE.reason
    has_data = any(block.kind in ("row", "code") and block.prose > 20 for block in content)
    if has_data and other_statements(content):
        return ""
    reason = next((wall.reason for wall in WALLS if signs.shows(wall)), "")
    return reason or (phrases.NOTICE if signs.is_a_notice() else "")


def states_a_figure(blocks: list[Block]) -> bool:
    """Whether they have a number that is no status code, waiting time or other detail of this visit."""
    return any(
        figures(sentence) - _STATUS_CODES and not phrases.NUMBERS_OF_THE_VISIT.search(sentence)
        for sentence in _sentences(blocks)
    )


def other_statements(blocks: list[Block], wall: Wall | None = None, *, counts_advice: bool = False) -> int:
    """The characters in sentences that are neither about this visit nor on the wall's topic.

    A sentence that speaks to the visitor is taken to be about the visit, unless `counts_advice`.
    """
    return sum(
        len(sentence)
        for sentence in _sentences(block for block in blocks if block.kind != "heading")
        if _STATES_SOMETHING.search(sentence)
        and not phrases.ABOUT_THE_VISIT.search(sentence)
        and (counts_advice or not phrases.TO_THE_VISITOR.search(sentence))
        and not (wall and wall.topic.search(sentence))
        and not any(it.sentence.search(sentence) or it.heading.fullmatch(sentence) for it in WALLS)
    )


def _sentences(blocks: Iterable[Block]) -> Iterator[str]:
    texts = (_QUOTED.sub("…", _plain(block.text)) for block in blocks if not block.is_links)
    return (sentence for text in texts for sentence in _SENTENCE_END.split(text))


class _Signs:
    """What a short page's headings, sentences and widgets show of each kind of wall."""

    def __init__(self, metadata: Metadata, blocks: list[Block], content: list[Block]) -> None:
        self._content, self._metadata = content, metadata
        self._size = sum(block.prose for block in content)
        texts = (block.text[:_LONGEST] for block in blocks if not block.is_links)
        self._text = _QUOTED.sub("", _plain("\n".join(texts)))
        title = _plain(metadata.title)
        headings = [block for block in blocks if block.kind == "heading" and not block.is_links]
        self._has_figure = states_a_figure(content)
        # The first heading may be the site's name. Below a figure, the second is a box under the content.
        first_headings = headings[: 1 if self._has_figure else 2]
        headlines = (_plain(block.text[:300]) for block in first_headings or blocks[:1])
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
        says_nothing_else = not (other or self._has_figure) and self._size < 500
        is_on_topic = not self._text or wall.topic.search(self._text) is not None
        return has_captcha and says_nothing_else and is_on_topic and not is_a_form

    def is_a_notice(self) -> bool:
        if self._size > _FEW_STATEMENTS or self._has_figure or self._explains or self._is_a_guide:
            return False
        text = _plain("\n".join(block.text[:_LONGEST] for block in self._content))
        is_amiss = phrases.TROUBLE.search(text) and phrases.THE_SITE_OR_THE_CONNECTION.search(text)
        return bool(is_amiss) and other_statements(self._content) < _ONE_STATEMENT / 2

    def shows(self, wall: Wall) -> bool:
        headings = [text for text in self._headings if wall.heading.fullmatch(text)]
        # Many pages have a login form in a menu or a dialog, so one there counts only under its heading.
        passwords = self._metadata.passwords
        has_its_form = wall is phrases.LOGIN and (bool(passwords) if headings else "" in passwords)
        is_said = has_its_form or wall.sentence.search(self._text) is not None
        if self._size > wall.longest or not (headings or is_said):
            return False
        if not headings:
            # Instructions often begin with logging in, and go on to tell "you" what to do.
            counts_advice = wall is phrases.LOGIN and not has_its_form
            other = other_statements(self._content, wall, counts_advice=counts_advice)
            return not (other or self._has_figure or self._is_a_guide) and self._size <= wall.longest / 2
        other = other_statements(self._content, wall)
        if self._explains and not (is_said and other < _ONE_STATEMENT and not self._is_a_guide):
            return False
        if is_said:
            return other < max(200, self._size / 2)
        # A story may be called "Access denied", but hardly "Page not found" or "503 Service Unavailable".
        is_telling = any(
            it != "not found" if wall is phrases.MISSING else re.search(r"\b[45]\d\d\b", it)
            for it in headings
        )
        is_unlisted = "noindex" in self._metadata.meta.get("robots", "").lower()
        if self._has_figure and not is_telling:
            return False
        return other < _FEW_STATEMENTS if is_telling or is_unlisted else not other and self._size < 500


def _without_teasers(blocks: list[Block]) -> list[Block]:
    """Drop the line under each linked headline, with which an error page advertises other pages."""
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
