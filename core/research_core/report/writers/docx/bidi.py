"""Which characters of a line run right to left.

LibreOffice works that out from the text, by Unicode's bidirectional algorithm. Word goes by each run's
`rtl` flag instead. So the flags are set to what the algorithm gives, and both show the same.
python-bidi's public functions give only the reordered text, and not each character's direction.
"""

import re
from collections.abc import Iterator

from research_core.report.paper.bidi import STRONG, Direction, class_of

_CLOSERS = {")": "(", "]": "[", "}": "{", "）": "（", "］": "［"}
_BRACKET = re.compile(r"[()\[\]{}（）［］]")
_DEEPEST_BRACKETS = 63


def resolve(text: str, base: Direction) -> str:
    """L or R for each character. A number is R among right-to-left words, as Word has it when it is typed."""
    own = STRONG[base]
    classes = own + text.translate({ord(char): class_of(char) for char in set(text)})
    classes = re.sub("([^c])c+", lambda it: it[1] * len(it[0]), classes)
    classes = "".join(_with_numbers(classes))
    classes = _with_brackets(" " + text, classes, own) + own

    def between(neutrals: re.Match[str]) -> str:
        before, after = classes[neutrals.start() - 1], classes[neutrals.end()]
        return (before if before == after else own) * len(neutrals[0])

    return re.sub(r"\.+", between, classes)[1:-1]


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
