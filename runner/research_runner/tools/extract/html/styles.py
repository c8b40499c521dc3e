"""The few CSS declarations that change what text means."""

import re
from typing import Literal

Look = Literal["sup", "sub", "struck", ""]

_RAISED = re.compile(r"(?:vertical-align|font-variant-position)\s{0,9}:\s{0,9}(super|sub)\b", re.IGNORECASE)
_SHIFTED = re.compile(r"(?<![-\w])(top|bottom) ?: ?(-?)0?\.[2-7]\d{0,9}em")
_LIFTED = re.compile(r"vertical-align ?: ?(-?)(?:[3-9](?:\.\d{1,9})?p[xt]|0?\.[3-7]\d{0,9}em|[3-7]\d%)")
_STRUCK = re.compile(r"text-decoration(?:-line)?\s{0,9}:[^;]{0,40}line-through", re.IGNORECASE)
_INVISIBLE = re.compile(r"display\s{0,9}:\s{0,9}none|visibility\s{0,9}:\s{0,9}hidden", re.IGNORECASE)
_ONE_CLASS = re.compile(r"[a-z]{0,10}\.([\w-]{1,80})")
_TAGS: dict[str, Look] = {"sup": "sup", "sub": "sub", "del": "struck", "s": "struck", "strike": "struck"}
# Style sheets in other files are not fetched, so the names that say what they do must stand in for them.
_NAMES: dict[str, Look] = {
    **dict.fromkeys(("sup", "superscript", "align-super", "exponent"), "sup"),
    **dict.fromkeys(("subscript", "align-sub"), "sub"),
}
_STRUCK_NAME = re.compile(
    r"line-?through|strike-?(?:through|out)|(?:^| )(?:strike|struck)(?: |$)|crossed-?out"
    r"|(?:old|was|original|compare(?:-at)?)[-_]{0,2}price|price[-_]{0,2}(?:old|was|original|compare)"
)


class Styles:
    """What a page's own style sheets say about single classes. Rules with a context are ignored."""

    def __init__(self) -> None:
        self._classes = dict(_NAMES)

    def read(self, sheet: str) -> None:
        for rule in sheet.split("}"):
            selectors, _, declarations = rule.rpartition("{")
            if look := _declared(declarations):
                for selector in selectors.rpartition("*/")[2].split(","):
                    if name := _ONE_CLASS.fullmatch(selector.strip().lower()):
                        self._classes[name[1]] = look

    def look(self, tag: str, classes: str, style: str) -> Look:
        if look := _TAGS.get(tag) or (_declared(style) if style else ""):
            return look
        if not classes:
            return ""
        if _STRUCK_NAME.search(classes):
            return "struck"
        return next((self._classes[name] for name in classes.split() if name in self._classes), "")


def is_invisible(style: str) -> bool:
    return _INVISIBLE.search(style) is not None


def _declared(declarations: str) -> Look:
    if raised := _RAISED.search(declarations):
        return "sup" if raised[1].lower() == "super" else "sub"
    if "font-size" in declarations:  # text that is moved but no smaller is only being aligned
        if lifted := _LIFTED.search(declarations):
            return "sub" if lifted[1] else "sup"
        if "relative" in declarations and (shifted := _SHIFTED.search(declarations)):
            return "sup" if (shifted[1] == "top") == bool(shifted[2]) else "sub"
    return "struck" if _STRUCK.search(declarations) else ""
