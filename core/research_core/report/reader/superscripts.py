"""Keep what `<sup>` and `<sub>` mean. Without its tags, 10<sup>6</sup> would read 106."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

_OPENS = re.compile(r"<(su[pb])(?:\s[^<>]*)?>", re.IGNORECASE)
_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
_READS_THE_SAME = re.compile(r"st|nd|rd|th|TM|[®™©†‡*°ºª]+|\[.*\]|【.*】")
_FRENCH_ORDINAL = re.compile("er|re|e|ème")
_FOOTNOTES = re.compile(r"\d{1,2}(?:, ?\d{1,2})+")
_MOST_TOKENS = 12


def with_scripts(tokens: Sequence[Token]) -> list[Token]:
    """Each pair of tags becomes text: raised or lowered characters, or else `^` or `_` and the content."""
    kept: list[Token] = []
    opened: list[tuple[int, str]] = []
    for token in tokens:
        is_tag = token.type == "html_inline"
        if is_tag and opened and token.content.lower().replace(" ", "") == f"</{opened[-1][1]}>":
            start, tag = opened.pop()
            if len(kept) - start <= _MOST_TOKENS and (content := _content(kept[start + 1 :])):
                del kept[start:]
                before = kept[-1].content[-1:] if kept else ""
                kept.append(Token("text", "", 0, content=_written(content, tag, before)))
                continue
        elif is_tag and (opens := _OPENS.fullmatch(token.content)):
            opened.append((len(kept), opens[1].lower()))
        kept.append(token)
    return kept


def _content(tokens: Sequence[Token]) -> str:
    """Empty if it holds a link, or is part of a sentence that speaks of the tags."""
    if any(token.type == "link_open" or token.content.lower().startswith("<a ") for token in tokens):
        return ""
    text = "".join(token.content for token in tokens if token.type != "html_inline")
    return "" if re.match(r",? [^\W\d]{2}", text) else text.strip()


def _written(content: str, tag: str, before: str) -> str:
    if _READS_THE_SAME.fullmatch(content) or (before.isdigit() and _FRENCH_ORDINAL.fullmatch(content)):
        return content
    signs = _RAISED if tag == "sup" else _LOWERED
    if tag == "sup" and not before.isdigit() and _FOOTNOTES.fullmatch(content):
        signs = signs | {",": ",", " ": ""}
    if all(char in signs for char in content):
        return "".join(signs[char] for char in content)
    return ("^" if tag == "sup" else "_") + (content if content.isalnum() else f"({content})")
