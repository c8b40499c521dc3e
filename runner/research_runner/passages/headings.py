"""Find the headings of a Markdown text."""

import re
from collections.abc import Iterator

_LANDMARK = re.compile(r"^(?:(#{1,6}) +(.+)| {0,3}(`{3,}|~{3,})(.*))", re.MULTILINE)


def headings(text: str) -> Iterator[re.Match[str]]:
    """The headings outside code blocks. Group 1 of each match is its hashes, and group 2 its words."""
    fence = ""
    for line in _LANDMARK.finditer(text):
        if not fence and line[1]:
            yield line
        elif not fence and not (line[3][0] == "`" and "`" in line[4]):
            fence = line[3]
        elif fence and line[3] and line[3].startswith(fence) and not line[4].strip():
            fence = ""
