"""Make text from users, pages and models safe to store and to print."""

import math
import re
from typing import Any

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


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 page" or "1,200 pages". `many` is for a plural that is not made with an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def clean_json(value: Any) -> Any:
    """A JSON value that JSONB accepts: clean text throughout, and null for NaN and the infinities."""
    match value:
        case str():
            return clean(value)
        case float() if not math.isfinite(value):
            return None
        case list() | tuple():
            return [clean_json(item) for item in value]
        case dict():
            return {clean(str(key)): clean_json(item) for key, item in value.items()}
    return value
