"""What an HTML element's tag and attributes say about its part in the page."""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from research_runner.tools.extract.html.styles import is_invisible

Attributes = Mapping[str, str]
# Furniture is never content. An aside is content in a manual, but not in a news story; a byline and a
# comment are content in a thread.
Part = Literal["furniture", "aside", "byline", "comment", "hidden", ""]

_UNSEEN = frozenset("script style title iframe select textarea canvas video audio noembed rp rt".split())  # noqa: SIM905
_DECORATION = re.compile(r"headerlink|hash-link|id_link|editsection|cite-backlink|\blineno(?:s|div)?(?: |$)")
_TAG_PARTS: dict[str, Part] = {
    **dict.fromkeys(("nav", "footer", "dialog", "menu"), "furniture"),
    **dict.fromkeys(("aside", "figcaption"), "aside"),
}
_NAMED_PARTS: dict[Part, str] = {
    "furniture": r"nav(?:bar|igation|header|footer|box|links?)?\b|menu|breadcrumb|footer|contentinfo|cookie"
    r"|consent|gdpr|modal|(?:alert)?dialog\b|popup|shar(?:e|ing)\b|social|related|recommended|promo\b|sponsor"
    r"|advert|ads?\b|newsletter|subscri(?:be|ption)\b|signup|pagination|toolbar|skip\b",
    "comment": r"comments?(?:list)?\b|disqus|repl(?:y|ies)\b",
    "byline": r"byline|author\b|dateline|timestamp",
    "aside": r"sidebar|complementary|banner|caption|credit|gallery|slideshow|carousel|tags\b|widget",
}
_PART_NAMES = {part: re.compile(rf"\b(?:{names})") for part, names in _NAMED_PARTS.items()}
# "has-sidebar" and "tag-cookies" describe the page, not the element.
_STATE = re.compile(r"(?<!\S)(?:has|with|no|is|tag|category)[-_]\S*")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_PANEL = re.compile(r"\b(?:tabs?|tabpanel|tabbed|accordion|collaps\w*|faq|spoiler|answer|expand\w*)\b")
_NOTES = re.compile(r"\b(?:(?:foot|end)notes?|references|reflist|ref list|bibliography)\b")
_NAMED_FOR_ITS_SUBJECT = re.compile("section|d[dlt]|table|t[dhr]|pre|p|h[1-6]")
_LONGEST_NAMES = 400


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    parent: "Element | None" = None
    names: str = ""
    """The words of its role, classes and id, in lower case."""
    part: Part = ""
    item_type: str = ""
    """The schema.org type that its microdata gives it."""
    unseen: bool = False
    """A script or the like, whose text is never read."""
    in_panel: bool = False
    """In a tab or a folded section, which a reader opens with a click."""
    in_notes: bool = False
    in_noscript: bool = False
    is_hidden: bool = False
    first: int = 0
    last: int = sys.maxsize
    """Elements are numbered as they open: `first` is this one's number, and `last` its last descendant's."""
    size: int = 0
    """Characters inside."""
    linked: int = 0
    """Characters inside links."""
    pictures: int = 0

    def holds(self, other: "Element") -> bool:
        return self.first <= other.first <= self.last

    def lineage(self) -> Iterator["Element"]:
        """This element, then those around it."""
        element: Element | None = self
        while element is not None:
            yield element
            element = element.parent


def classify(tag: str, attributes: Attributes, parent: Element, *, is_controlled: bool) -> Element:
    """`is_controlled` says that a tab or a button names this element as the one that it opens."""
    element = Element(tag, parent, part=_TAG_PARTS.get(tag, ""))
    element.unseen = parent.unseen or _is_unseen(tag, attributes)
    if tag == "footer" and parent.tag == "blockquote":
        element.part = ""  # it names who is quoted
    element.in_panel = parent.in_panel or tag == "details"
    element.in_noscript = parent.in_noscript or tag == "noscript"
    element.in_notes, element.is_hidden = parent.in_notes, parent.is_hidden
    element.pictures = int(tag == "img")
    if element.unseen or not attributes or tag in ("html", "body"):
        return element
    names = " ".join(attributes.get(name, "") for name in ("role", "itemprop", "class"))[:_LONGEST_NAMES]
    # Manuals derive an id from a heading, which may well be about cookies or sharing.
    is_subject = _NAMED_FOR_ITS_SUBJECT.fullmatch(tag) or "sect" in names
    if not is_subject or attributes.get("id") == "comments":
        names = f"{attributes.get('id', '')[:_LONGEST_NAMES]} {names}"
    if "-" in tag:
        names = f"{tag[:_LONGEST_NAMES]} {names}"
    element.names, part, is_panel, is_notes, element.unseen = _read_names(names)
    element.part = "" if is_notes or "note" in element.names.split() else part or element.part
    element.in_notes |= is_notes
    is_panel = is_panel or is_controlled or attributes.get("hidden") == "until-found"
    element.in_panel |= is_panel
    is_hidden = "hidden" in attributes or is_invisible(attributes.get("style", ""))
    is_folded = is_panel or _PANEL.search(parent.names)
    if is_hidden and not is_folded:
        element.is_hidden = True
        element.part = "furniture" if element.part == "furniture" else "hidden"
    return element


def words_of(names: str) -> str:
    return _WORD_BREAK.sub(" ", names).lower().strip()


def _is_unseen(tag: str, attributes: Attributes) -> bool:
    if tag == "template":
        return "shadowrootmode" not in attributes and "shadowroot" not in attributes
    return tag in _UNSEEN


@lru_cache(maxsize=2000)
def _read_names(names: str) -> tuple[str, Part, bool, bool, bool]:
    """From class names and ids: their words, the part named, and whether it is a panel, notes or decor."""
    words = words_of(_STATE.sub("", names))
    part: Part = next((part for part, pattern in _PART_NAMES.items() if pattern.search(words)), "")
    if "embed" in words.split() and part == "furniture":
        part = ""  # a "social embed" is a post that the article quotes
    return (
        words,
        part,
        bool(_PANEL.search(words)),
        bool(_NOTES.search(words)),
        bool(_DECORATION.search(names)),
    )
