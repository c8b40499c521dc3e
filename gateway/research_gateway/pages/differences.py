"""Mark the words in which two texts differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from markupsafe import Markup, escape

from research_core.prose.scripts import HIRAGANA, PAIRED, TRIPLED
from research_core.prose.sentences import Span
from research_core.text import clean

_MARKS = "\u0300-\u036f\u0590-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # `\w` leaves these vowels out
_UNSPACED = f"{PAIRED}{HIRAGANA}"
# A number with its separators; a word; a character of a script without spaces; any other sign.
_WORD = re.compile(rf"\d+(?:[.,:]\d+)+|[{TRIPLED}]+|(?:[^\W{_UNSPACED}{TRIPLED}]|[{_MARKS}])+|\S")
_MOST_WORDS = 1000  # between the first difference and the last; comparing takes their number squared
_FEW_WORDS = 12
_LEAST_SHARED = 0.25
_LONG_TEXT, _CONTEXT = 500, 100  # characters


def marked(before: str, after: str) -> tuple[Markup, Markup]:
    """Both as HTML, with `<del>` in the one and `<ins>` in the other.

    Texts with little in common get no marks, which would cover them. A long one is cut down to its marks.
    """
    before, after = clean(before), clean(after)
    old, new = list(_WORD.finditer(before)), list(_WORD.finditer(after))
    differing = list(_differing([it[0] for it in old], [it[0] for it in new]))
    changed = sum(len(gone) + len(come) for gone, come in differing)
    total = len(old) + len(new)
    if not (old and new) or (total > _FEW_WORDS and total - changed < total * _LEAST_SHARED):
        return escape(before), escape(after)
    return (
        _html(before, [(old[it[0]].start(), old[it[-1]].end()) for it, _ in differing if it], "del"),
        _html(after, [(new[it[0]].start(), new[it[-1]].end()) for _, it in differing if it], "ins"),
    )


def _differing(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """The positions of the words that went, each with those of the words that took their place."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_WORDS:
        yield range(head, head + len(old)), range(head, head + len(new))
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield range(head + old_start, head + old_end), range(head + new_start, head + new_end)


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _html(text: str, spans: Sequence[Span], tag: str) -> Markup:
    is_cut, parts, at = bool(spans) and len(text) > _LONG_TEXT, list[str](), 0
    for start, end in [*spans, (len(text), len(text))]:
        same = text[at:start]
        parts.append(_around(same, has_before=at > 0, has_after=start < end) if is_cut else same)
        if start < end:
            parts.append(Markup("<{0}>{1}</{0}>").format(tag, text[start:end]))
        at = end
    return Markup().join(parts)


def _around(same: str, *, has_before: bool, has_after: bool) -> str:
    """Of the text between two marks, the whole words that stand next to one."""
    if len(same) <= _CONTEXT * (has_before + has_after + 1):
        return same
    start = same[:_CONTEXT].rsplit(" ", 1)[0] if has_before else ""
    end = same[-_CONTEXT:].split(" ", 1)[-1] if has_after else ""
    return Markup('{} <span class="muted">[…]</span> {}').format(start, end)
