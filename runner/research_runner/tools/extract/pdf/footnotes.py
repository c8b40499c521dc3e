"""Tell the marks of footnotes from exponents, and write them as signs."""

import re

from research_runner.tools.extract.spans import NOTE_SIGNS, Span

_NOTE_MARK = re.compile(r"\d{1,3}(?: ?[,–-] ?\d{1,3}){0,9}|[a-z]")
_ENDS_A_WORD = re.compile(r"""(?:[^\W\d_]{4}|[^\W\d_][.,;:!?"”’]+|\d[.,;%]?)\Z""")
_BASE = re.compile(r"(?:met(?:er|re)s?|inch(?:es)?|miles?|feet|foot|yards?|(?<![\d.,])(?:10|\d))\Z")
_ENDS_A_CLAUSE = re.compile(r"""[^\W\d_]{3}[.,;!?"”]+\Z""")
MARKS = "†‡*∗¹²³⁴⁵⁶⁷⁸⁹"
"""What a footnote starts with."""


def sign_footnotes(lines: list[list[Span]]) -> None:
    """A raised number is a mark if it ends a clause, or ends a word on a page that has such a note."""
    for spans in lines:
        for at in range(len(spans) - 1, 0, -1):
            if spans[at].level and spans[at].level == spans[at - 1].level:
                spans[at - 1] = spans[at - 1]._replace(text=spans[at - 1].text + spans.pop(at).text)
    notes = {it[0].text for it in lines if it[0].level == "raised"}
    signs: dict[str, str] = {}
    for spans in lines:
        for at, span in enumerate(spans):
            if span.level != "raised" or not _NOTE_MARK.fullmatch(span.text):
                continue
            before = "".join(it.text for it in spans[max(at - 8, 0) : at])[-12:]
            if span.text in notes and _ENDS_A_WORD.search(before) and not _BASE.search(before):
                if len(signs) < len(NOTE_SIGNS):
                    signs.setdefault(span.text, NOTE_SIGNS[len(signs)])
                spans[at] = Span(signs.get(span.text, "*"))
            elif _ENDS_A_CLAUSE.search(before):
                spans[at] = Span("*")
            elif not at and span.text in signs:
                spans[at] = Span(f"{signs[span.text]} ")
