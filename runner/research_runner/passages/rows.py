"""Find the cells of comma-separated rows, where 120,340 is two numbers and not one."""

import re

from research_runner.passages.numerals import GROUPED

_QUOTED = re.compile(r'"[^"]{0,500}"')
_RUN = re.compile(r"\d[\d.,]*")
# Prose has a space after each comma that is not inside a number.
_SEPARATOR = re.compile(r'[a-zа-я%)",],[-+$\w",]|\d,[a-zа-я"$,-]')
_ONE_VALUE = re.compile(r"[$€£¥₹(]|.*[;\t|]")


class Rows:
    """Give it a page's lines in order: a row of bare digits is recognised by the line above it."""

    def __init__(self) -> None:
        self._commas = 0

    def cells(self, line: str) -> list[str]:
        """The numbers that the commas of a folded line may separate."""
        if "," not in line:
            self._commas = 0
            return []
        line = _QUOTED.sub('""', line).strip()
        commas = line.count(",")
        is_next = commas == self._commas and not line.endswith((".", "!", "?", ":"))
        is_bare = " " not in line and line.isascii() and not _ONE_VALUE.match(line)
        is_row = ", " not in line and (is_next or is_bare or bool(_SEPARATOR.search(line)))
        self._commas = commas if is_row else 0
        cells: list[str] = []
        for run in _RUN.finditer(line):
            digits = run[0].rstrip(".,")
            if "," not in digits:
                continue
            in_row = is_row or (run.start() > 1 and bool(_SEPARATOR.match(line, run.start() - 2)))
            if not GROUPED.fullmatch(digits) or (in_row and not re.search(r",0\d\d", digits)):
                cells += filter(None, digits.split(","))
        return cells
