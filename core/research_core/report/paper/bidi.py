"""Invisible direction marks, for where Unicode's bidirectional algorithm would guess wrong.

Without them, an Arabic sentence shows C++ as ++C, and 10 000 as 000 10.
"""

import re
import unicodedata
from typing import Literal

Direction = Literal["ltr", "rtl"]

LRM, RLM = "\u200e", "\u200f"
_MARKS = {"ltr": LRM, "rtl": RLM}

# One letter for each class: Left, Right, digit, sign of a number, combining, and "." for a neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "AN": "R", "EN": "d", "ET": "s", "NSM": "c", "BN": "c"}
STRONG = {"ltr": "L", "rtl": "R"}
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)

_OPENS_LEFT_TO_RIGHT = re.compile(
    r"""(?<![^\s(\[«"“])(?=
        [-./@\#$~\\]{1,3}[A-Za-z]           # --force, .NET, /etc
      | [-+−][0-9]                          # -5, +47 22 33
      | [0-9]{1,4}(?:-[0-9]{1,4}){2}        # 2024-05-17
      | [0-9]{1,3}\ [0-9]{3}(?![0-9])       # 10 000
      | [0-9]{1,9}[-._/@][A-Za-z]           # 2024-report.pdf
    )""",
    re.VERBOSE,
)
_ENDS_LEFT_TO_RIGHT = re.compile(r"(?<=[A-Za-z])[+#]{1,2}(?![\w+#])|(?<=[A-Za-z0-9])[/=](?=[\s.,،)]|\Z)")
_COMMA_BEFORE_LATIN = re.compile(rf"(?<=[!-~{LRM}])،(?= ?[!-~{LRM}])")


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT.search(text) is not None


def only_direction(text: str) -> Direction | None:
    """The direction of the text's letters, if it has some and they all agree."""
    found = {class_of(char) for char in set(text)} & {"L", "R"}
    return None if len(found) != 1 else "ltr" if "L" in found else "rtl"


def with_marks(text: str) -> str:
    """Right-to-left prose, in which a name or a number keeps its signs on the side where they were typed."""
    text = _ENDS_LEFT_TO_RIGHT.sub(rf"\g<0>{LRM}", _OPENS_LEFT_TO_RIGHT.sub(LRM, text))
    return _COMMA_BEFORE_LATIN.sub(f"،{RLM}", text)  # or a list of Latin names would read backwards


def marks_around(text: str, direction: Direction) -> tuple[str, str]:
    """The marks to put before and after a text, so that all of it runs in this direction."""
    first, last = (class_of(char) != STRONG[direction] for char in (text[0], text[-1]))
    return _MARKS[direction] * first, _MARKS[direction] * last


def class_of(char: str) -> str:
    return _CLASSES.get(unicodedata.bidirectional(char), ".")
