"""Make text from users, pages and models safe to store and to print."""

import re

# NUL and lone surrogates fail in Postgres; the other controls and the overrides can drive a terminal.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_LINE_END = re.compile("\r\n|[\r\x0b\x0c\x85]")


def clean(text: str) -> str:
    """Drop NULs, lone surrogates and control characters, keeping newlines and tabs."""
    return _UNSAFE.sub("", _LINE_END.sub("\n", text))


def one_line(text: str, limit: int = 300) -> str:
    """Clean text on a single line of at most `limit` characters."""
    line = " ".join(clean(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
