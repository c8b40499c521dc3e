"""Rewrite an inline element whose markup has a meaning, such as an exponent, a fraction or an icon."""

import re
from dataclasses import dataclass, field
from itertools import islice

from research_runner.tools.extract.html import icons, marks
from research_runner.tools.extract.html.elements import Attributes, Element
from research_runner.tools.extract.html.styles import Look

_NOTE_LINK = re.compile(r"note ?ref|footnote|\bfn\b|fnref|\bbibr\b|biblioref|backlink|backref")
_NAMED_A_NOTE = re.compile(r"note|\b(?:fn|ref|reference|cite|citation)\b")
_SCRIPT_START = re.compile(f"[{marks.RAISED}{marks.LOWERED}]")
_SMALL_PRINT = re.compile(r"[^\[].*\w{3} \w{3}|\w{3} \w{3}")
_ROLE = re.compile(
    r"(?P<ligature>material (?:icons|symbols))"
    r"|(?P<spoken>\bsr only|visually ?hidden|screen ?reader|off ?screen)"
    r"|\b(?:(?P<cents>cents?|pence|decimals?|price fraction)|(?P<denominator>den(?:om|ominator)?)"
    r"|(?P<fraction>[sm]?frac|fraction))\b"
)
_NEW_WINDOW = re.compile(r"opens? (?:in )?(?:an? )?(?:new|external)", re.IGNORECASE)
_PRICE = re.compile(r"[$€£] ?[\d,]+\Z")


@dataclass(slots=True)
class Inline:
    element: Element
    attributes: Attributes
    look: Look
    start: int
    """Where its pieces of text begin, or -1 once a block has ended inside it."""
    parts: list[str] = field(default_factory=list)
    """In MathML, the text of each child. In SVG, the names that its children refer to."""

    @property
    def may_mean_something(self) -> bool:
        return bool(self.look or self.attributes) or self.element.tag == "q"

    @property
    def is_a_run(self) -> bool:
        """Whether it only styles its text. Editors start such elements anywhere, even inside a number."""
        style = self.attributes.get("style")
        is_styled = style is not None and not re.search("display|margin|padding", style)
        return is_styled or "lang" in self.attributes or self.look in ("sup", "sub")


def rewritten(inline: Inline, pieces: list[str], before: str) -> tuple[str, str] | None:
    """The element's new text, after any sign that joins it to the text before. None leaves it as it is."""
    names, text = inline.element.names, "".join(pieces).strip()
    if inline.look in ("sup", "sub") or "msupsub" in names:
        if inline.look == "sup" and _NAMED_A_NOTE.search(names) and marks.NOTE not in text:
            is_a_page_number = text.startswith(":")  # Wikipedia writes [4]:23 for a page of a book
            return "", "" if is_a_page_number else marks.NOTE + marks.without_placeholders(text) + marks.END
        return "", _script(text, marks.LOWERED if inline.look == "sub" else marks.RAISED)
    if inline.element.tag == "q":
        return None if text.startswith(tuple("\"'“‘«„")) else ("", f"“{text}”")
    role = _ROLE.search(names)
    match role and role.lastgroup:
        case "ligature":
            return "", f" {icons.sign_of(text)} "
        case "spoken":
            return "", "" if _NEW_WINDOW.search(text) else text if len(text) == 1 else f" {text} "
        case "cents" if re.fullmatch(r"\d\d", text) and before.rstrip()[-1:].isdigit():
            return ".", text
        case "denominator" if before.rstrip()[-1:].isalnum():
            return "/", text
        case "fraction":
            parts = [part for piece in pieces if (part := piece.strip(" \u200b"))]
            if len(parts) in (2, 3) and all(map(str.isalnum, parts)):
                # KaTeX draws the denominator first.
                above, below = parts[-2:][:: -1 if "mfrac" in names else 1]
                return "", " " * before[-1:].isdigit() + " ".join((*parts[:-2], f"{above}/{below}"))
    return None


def _script(text: str, placeholder: str) -> str:
    if marks.NOTE in text:
        return "".join(mark[0] for mark in marks.NOTE_MARK.finditer(text))
    if _SMALL_PRINT.match(text):
        return f" {text}"
    return placeholder + _SCRIPT_START.sub("^", text).replace(marks.END, "") + marks.END


def rewritten_link(link: Inline, text: str, *, is_raised: bool) -> str | None:
    """A placeholder for what is or may be a note's mark, and nothing for an arrow back to the mark."""
    href, label = link.attributes.get("href", ""), marks.without_placeholders(text)
    if href.startswith("#") and not label.strip("↑↩^¶#\ufe0e\ufe0f\u200b"):
        return ""
    if not href or not marks.NOTE_LABEL.fullmatch(label):
        return None
    if is_raised or label.startswith("[") or marks.RAISED in text or _NOTE_LINK.search(link.element.names):
        return f"{marks.NOTE}{label}{marks.END}"
    return f"{marks.LINKED}{label}{marks.END}" if "#" in href and label[0].isdigit() else None


def picture_label(picture: Inline, title: str, before: str, *, in_cell: bool, in_link: bool) -> str:
    """The text for an image, an SVG, or an empty element in which a style sheet may draw an icon."""
    element, attributes = picture.element, picture.attributes
    if element.part == "hidden" or (not in_cell and (in_link or element.tag in ("a", "button"))):
        return ""
    if element.tag == "input":
        is_shown = attributes.get("type") == "checkbox" and (in_cell or "disabled" in attributes)
        return ("☑" if "checked" in attributes else "☐") if is_shown else ""
    label = icons.label_of(attributes) or title
    is_icon = icons.is_icon(element, attributes)
    if not label and (is_icon or in_cell):
        file = attributes.get("src", "")[-60:].rpartition("/")[2]
        names = (attributes.get(name, "")[:60] for name in icons.NAMING_ATTRIBUTES)
        return icons.sign_of(" ".join((element.names, *names, file, *picture.parts[:9])))
    if len(label) > icons.LONGEST_LABEL or (len(label) > 2 and before.rstrip().endswith(label)):
        return ""
    in_text = before.strip() or any(it.tag in ("li", "p", "dd") for it in islice(element.lineage(), 3))
    return label if in_cell or icons.speaks_for_itself(label) or (is_icon and in_text) else ""


def gap(before: str, after: str, closed: Inline | None, opened: Inline | None) -> str:
    """The separator between two texts that only tags divide, where a style sheet would set them apart."""
    sides = [side for side in (closed, opened) if side]
    left, right = before[-1], after[0]
    if any(side.is_a_run for side in sides):
        return ""
    if left.isdigit() and right.isdigit():
        if closed and opened and closed.element.names == opened.element.names:
            if closed.element.size == len(after) == 1:
                return ""  # a counter has an element for each digit
        elif not any(side.attributes or side.element.tag == "small" for side in sides):
            return ""
        return "." if _PRICE.search(before) and len(after.rstrip()) == 2 and after[1].isdigit() else " "
    if not (closed and opened) or (closed.element.size == 1 and left.isalpha()):  # a drop capital
        return ""
    ends, starts = left.isalnum() or left in ":%", right.isalnum() or right in "$€£"
    is_one_word = left.isalpha() and right.isalpha() and not right.isupper()
    return " " * (ends and starts and not is_one_word)
