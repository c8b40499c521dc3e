"""Say what an icon means, and tell it from a photograph, whose description is not the page's text."""

import re

from research_runner.tools.extract.html.elements import Attributes, Element, words_of

_TICK = r"check(?:mark|ed)?|tick|yes|done|ok|true|included|supported|available"
_CROSS = r"x|xmark|cross|times|close|clear|cancel|no|false|ban|remove|excluded|unsupported|unavailable"
_SIGNS = {
    "✗": re.compile(rf"\b(?:{_CROSS}|not (?:{_TICK}))\b"),
    "✓": re.compile(rf"\b(?:{_TICK})\b"),
    "–": re.compile(r"\b(?:minus|dash)\b"),
}
_ICON_SET = re.compile(r"icon|\b(?:fa[srlb]?|bi|mdi|lucide|feather|ti|ri|pi|bx|ion|material symbols)\b")
_VERDICT = re.compile(
    rf"(?:not? |partially )?(?:{_TICK}|{_CROSS}|partial|warning|caution|deprecated|ja|nein|oui|non|sí|да|нет)"
    r"(?: mark| icon)?|.{0,12}\d.{0,12} stars?",
    re.IGNORECASE,
)
# Utility classes that only look like a cross.
_NOT_A_SIGN = re.compile(r"\bno (?:wrap|underline|print|shrink)\b|\b(?:space|gap|translate|overflow) x\b")
_LARGEST_ICON = 40  # pixels
LONGEST_LABEL = 80
NAMING_ATTRIBUTES = ("data-icon", "data-lucide", "data-feather", "data-testid", "icon", "name")


def label_of(attributes: Attributes) -> str:
    labels = (attributes.get(name, "") for name in ("alt", "aria-label", "title"))
    return next((" ".join(label.split()) for label in labels if label.strip()), "")


def sign_of(names: str) -> str:
    """The tick or cross that a class, a file or an icon font's ligature is named for."""
    words = _NOT_A_SIGN.sub("", words_of(names))
    return next((sign for sign, pattern in _SIGNS.items() if pattern.search(words)), "")


def is_icon(element: Element, attributes: Attributes) -> bool:
    if element.tag == "svg" or (element.tag != "img" and attributes.get("role") == "img"):
        return True
    width = attributes.get("width", "").removesuffix("px")[:9]
    is_small = width.isdecimal() and 1 < int(width) <= _LARGEST_ICON
    return is_small or "emoji" in element.names or _ICON_SET.search(element.names) is not None


def speaks_for_itself(label: str) -> bool:
    """Whether a label is an emoji or a word such as Yes, and so does not describe a photograph."""
    return not (label.isascii() or any(map(str.isalpha, label))) or _VERDICT.fullmatch(label) is not None
