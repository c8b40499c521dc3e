"""Write text so that Markdown reads it as text."""

import re

from research_core.text import clean

# An underscore inside a word, and "&" or "<" before a space, mean nothing and read better left alone.
_ACTIVE = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#|\w{1,32};|\w{0,32}$)|<(?! )")
_AUTOLINK = re.compile(r":(?=//)|(?<=www)\.|@(?=\w)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=:-]|~~~))")
_ACTIVE_IN_MATH = re.compile(r"<(?=[/!?]|[a-zA-Z][\w+.-]{0,99}[\s/>:]|[\w+.-]{100})|(?<!\\)\](?=[(:])")


def escape(text: str) -> str:
    """Any text as inert inline Markdown, on one line."""
    return escape_start(escape_inline(" ".join(clean(text).split())))


def escape_inline(text: str) -> str:
    # The entity keeps a tag inert in renderers that know no backslash before "<".
    text = _ACTIVE.sub(lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], text)
    return _AUTOLINK.sub(r"\\\g<0>", text)


def escape_start(line: str) -> str:
    """Keep a line from starting a heading, a quotation, a list or a code block."""
    return _BLOCK_START.sub(lambda match: match[0] + "\\", line, count=1)


def fence_for(code: str, shortest: int) -> str:
    """A run of backticks that nothing in `code` can close."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def code_span(code: str) -> str:
    fence = fence_for(code, 1)
    padded = "`" in (code[0], code[-1]) or (code[0] == code[-1] == " " and not code.isspace())
    return f"{fence} {code} {fence}" if padded else f"{fence}{code}{fence}"


def escape_math(tex: str) -> str:
    """TeX ignores a space, which keeps a renderer that knows no math from finding a tag or a link in it."""
    return _ACTIVE_IN_MATH.sub(r"\g<0> ", tex)
