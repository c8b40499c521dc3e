"""What an HTML element's tag and attributes say about its part in the page."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_UNSEEN = re.compile("script|style|template|svg|iframe|select|textarea|canvas|video|audio|annotation|r[pt]")
_DECORATION = re.compile(r"headerlink|hash-link|id_link|mw-editsection|\blineno(s|div)?$")
_FURNITURE_TAGS = re.compile("nav|aside|footer|dialog|menu|noscript|figcaption")
_FURNITURE_NAMES = re.compile(
    r"(?<![a-z])(nav|menu|breadcrumb|sidebar|footer|contentinfo|complementary|banner|cookie|consent|modal"
    r"|popup|shar(e|ing)|social|related|recommend|promo|sponsor|advert|ads?(?![a-z])|newsletter|subscri"
    r"|signup|comments?(?![a-z])|disqus|byline|author|caption|credit|gallery|tags|widget|pagination)"
)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NAMED_FOR_ITS_SUBJECT = re.compile("section|d[dlt]|table|tr|pre|h[1-6]")


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    parent: "Element | None" = None
    unseen: bool = False  # a script or the like, whose text is never read
    hidden: bool = False
    # The nearest element, this one or one around it, that is hidden or calls itself a menu, an ad…
    furniture: "Element | None" = None
    size: int = 0  # characters inside
    linked: int = 0  # those of them in links
    pictures: int = 0
    count: int = 0  # a list's last number

    def lineage(self) -> Iterator["Element"]:
        """This element, then those around it."""
        element: Element | None = self
        while element is not None:
            yield element
            element = element.parent


def classify(tag: str, attributes: Mapping[str, str], parent: Element) -> Element:
    element = Element(tag, parent, parent.unseen, parent.hidden, parent.furniture)
    # A button that unfolds a section holds its heading; others say "Copy" or "Share".
    if _UNSEEN.fullmatch(tag) or (tag == "button" and "aria-expanded" not in attributes):
        element.unseen = True
    if _FURNITURE_TAGS.fullmatch(tag) and not attributes.get("role", "").startswith(("note", "doc-")):
        element.furniture = element
    element.pictures = int(tag == "img")
    if not attributes:
        return element
    names = f"{attributes.get('role', '')} {attributes.get('class', '')}".lower()
    # Manuals derive an id from a heading, which may well be about cookies or sharing.
    if not (_NAMED_FOR_ITS_SUBJECT.fullmatch(tag) or "sect" in names):
        names = f"{attributes.get('id', '').lower()} {names}"
    if _DECORATION.search(names):
        element.unseen = True
    if "hidden" in attributes or _INVISIBLE.search(attributes.get("style", "")):
        element.hidden, element.furniture = True, element
    if _FURNITURE_NAMES.search(names):
        element.furniture = element
    return element
