"""Take the HTML out of a draft's line, and keep what only looks like it."""

import re
from collections.abc import Iterator, Sequence
from html import unescape

from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from research_core.report.reader.superscripts import with_scripts

_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*)")
_HREF = re.compile(r"""\bhref\s?=\s?["']?([^\s"'>]+)""", re.IGNORECASE)
_HIDDEN = frozenset({"script", "style", "iframe", "svg", "object"})
_INLINE_TAGS = """a abbr audio b big br button cite code del em embed font i img input ins kbd mark meta
    picture pre s small source span strong sub sup u video"""
_TAGS = frozenset([*_INLINE_TAGS.split(), *_HIDDEN, *block_names])
_COMPARISON = re.compile(r"<[a-zA-Z] [^=]+>")  # as in "a<b while c>d"
_WORD_BEFORE = re.compile(r"(?:\S |[(\"“])\Z")
_WORD_AFTER = re.compile(r" \w|[,.;:)\"”]")


def without_html(tokens: Sequence[Token]) -> Iterator[Token]:
    """Tags are dropped, with the content of those that hide it. `List<String>` is no tag, and stays."""
    tokens, hidden = with_scripts(tokens), ""
    last_close = {token.content.lower(): at for at, token in enumerate(tokens) if token.type == "html_inline"}
    opened: set[str] = set()
    for at, token in enumerate(tokens):
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        closes, name = (bool(tag[1]), tag[2].lower()) if tag else (False, "")
        is_closed = last_close.get(f"</{name}>", -1) > at
        if hidden:
            hidden = "" if token.content.lower() == f"</{hidden}>" else hidden
        elif token.type != "html_inline":
            yield token
        elif name and name not in opened and _is_text(tokens, at, name, is_closed=is_closed):
            yield _text(token.content)
        elif name in _HIDDEN and not closes and is_closed:
            hidden = name
        else:
            if name == "a":
                href = _HREF.search(token.content)
                attrs: dict[str, str | int | float] = {"href": unescape(href[1]) if href else ""}
                yield Token("link_close" if closes else "link_open", "a", 0, attrs=attrs)
            elif name == "br" or name in block_names:
                yield _text(" ")
            opened = opened | {name} if is_closed and not closes and name in _TAGS else opened - {name}


def _is_text(tokens: Sequence[Token], at: int, name: str, *, is_closed: bool) -> bool:
    tag = tokens[at].content
    if "=" in tag:
        return False
    if name not in _TAGS or (_COMPARISON.fullmatch(tag) and not is_closed):
        return True
    # "The <dialog> element" is about a tag. A line break may have spaces around it and still be one.
    before, after = (tokens[n].content if 0 <= n < len(tokens) else "" for n in (at - 1, at + 1))
    if name == "br":
        return after.startswith((" tag", " element"))
    return bool(_WORD_BEFORE.search(before[-2:]) and _WORD_AFTER.match(after))


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
