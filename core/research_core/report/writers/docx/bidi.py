"""Which characters of a line run right to left.

LibreOffice works that out from the text, by Unicode's bidirectional algorithm. Word goes by each run's
`rtl` flag instead. So invisible marks are first put where the algorithm would guess wrong, and then the
flags are set to what it gives, and both show the same.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

Direction = Literal["ltr", "rtl"]

LRM, RLM = "\u200e", "\u200f"
MARKS = {"ltr": LRM, "rtl": RLM}

# One letter for each class: Left, Right, digit, sign of a number, combining, and "." for a neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "AN": "R", "EN": "d", "ET": "s", "NSM": "c", "BN": "c"}
_STRONG = {"ltr": "L", "rtl": "R"}
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_CLOSERS = {")": "(", "]": "[", "}": "{", "）": "（", "］": "［"}
_BRACKET = re.compile(r"[()\[\]{}（）［］]")
_DEEPEST_BRACKETS = 63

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
    """That of its letters, if it has some and they agree."""
    found = {_class(char) for char in set(text)} & {"L", "R"}
    return None if len(found) != 1 else "ltr" if "L" in found else "rtl"


def with_marks(text: str) -> str:
    """Right-to-left prose, in which a name or a number keeps its signs on the side where they were typed."""
    text = _ENDS_LEFT_TO_RIGHT.sub(rf"\g<0>{LRM}", _OPENS_LEFT_TO_RIGHT.sub(LRM, text))
    return _COMMA_BEFORE_LATIN.sub(f"،{RLM}", text)  # or a list of Latin names would read backwards


def fences(text: str, direction: Direction) -> tuple[str, str]:
    """The marks to put before and after a text, so that all of it runs in this direction."""
    first, last = (_class(char) != _STRONG[direction] for char in (text[0], text[-1]))
    return MARKS[direction] * first, MARKS[direction] * last


def resolve(text: str, base: Direction) -> str:
    """L or R for each character. A number is R among right-to-left words, as Word has it when it is typed."""
    own = _STRONG[base]
    classes = own + text.translate({ord(char): _class(char) for char in set(text)})
    classes = re.sub("([^c])c+", lambda it: it[1] * len(it[0]), classes)
    classes = "".join(_with_numbers(classes))
    classes = _with_brackets(" " + text, classes, own) + own

    def between(neutrals: re.Match[str]) -> str:
        before, after = classes[neutrals.start() - 1], classes[neutrals.end()]
        return (before if before == after else own) * len(neutrals[0])

    return re.sub(r"\.+", between, classes)[1:-1]


def _class(char: str) -> str:
    return _CLASSES.get(unicodedata.bidirectional(char), ".")


def _with_numbers(classes: str) -> Iterator[str]:
    """A number goes with the letters before it, or with a Latin one that it touches, as in 5G."""
    last = classes[0]
    for found in re.finditer(r"[ds]+|L+|R+|\.+", classes):
        stretch = found[0]
        if stretch[0] in "LR":
            last = stretch[0]
        elif "d" in stretch:
            stretch = ("L" if classes.startswith("L", found.end()) else last) * len(stretch)
        yield stretch.replace("s", ".")


def _with_brackets(text: str, classes: str, own: str) -> str:
    """A pair takes the other direction only if all inside it does, and what comes before it."""
    other = "L" if own == "R" else "R"
    resolved, seen, before = list(classes), 0, own
    for start, end in sorted(_pairs(text)):
        before = "".join(resolved[seen:start]).rstrip(".")[-1:] or before
        seen = start
        if classes.find(own, start, end) >= 0:
            resolved[start] = resolved[end] = own
        elif classes.find(other, start, end) >= 0:
            resolved[start] = resolved[end] = before
    return "".join(resolved)


def _pairs(text: str) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if opener := _CLOSERS.get(bracket[0]):
            depth = "".join(text[at] for at in opened).rfind(opener)
            if depth >= 0:
                yield opened[depth], bracket.start()
                del opened[depth:]
        elif len(opened) < _DEEPEST_BRACKETS:
            opened.append(bracket.start())
