"""Find the sentences of a published report that cite nothing. Its tree names only the claims."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from research_core.prose import sentences
from research_core.prose.scripts import length_in_words
from research_core.report import pruning
from research_core.report.reader.claims import SHORTEST_SENTENCE, heading_is_a_statement
from research_core.report.tree import Block, Inline

# A space shows where one sentence's marks end. Japanese and Chinese have none, so there the bracket does.
_OPENERS, _MOST_MARKS = r"(\[（「『【《〈〔“‘", 20
_CLOSING = re.compile(rf"[^\w\s]+(?:\s[»!?:;]+)?(?!\S)|[^\w\s{_OPENERS}]+")
_OPENING = re.compile(rf"(?:(?<!\S)(?:«\s|[^\w\s])+|[{_OPENERS}]+)\Z")

_Owners = list[int | None]
"""For each character of a line, the statement that it is a part of."""


def with_statements(block: Block, ids: Iterator[int]) -> Block:
    """The block with each such sentence, row or long heading under the next of `ids`."""
    if block.kind == "table":
        header, *rows = block.children
        return block.model_copy(update={"children": [header, *(_whole(row, ids) for row in rows)]})
    if block.kind == "heading":
        is_a_label = not heading_is_a_statement(block.prose(), block.number, is_cited=False)
        return block if is_a_label and not any(pruning.claims_in(block)) else _whole(block, ids)
    if block.kind == "paragraph":
        return block.model_copy(update={"inlines": list(_in_sentences(block.inlines, ids))})
    return block.model_copy(update={"children": [with_statements(it, ids) for it in block.children]})


def words_of(holder: Block, statement: int) -> str:
    """As a claim's text: without markup or citations, and with a row's cells joined."""
    if holder.children:
        return " | ".join(filter(None, (words_of(cell, statement) for cell in holder.children)))
    return " ".join("".join(_text(it) for it in holder.inlines if it.claim == statement).split())


def _whole(block: Block, ids: Iterator[int]) -> Block:
    statement = next(pruning.claims_in(block), None) or next(ids)
    return block.with_claims(lambda _: statement)


def _text(inline: Inline) -> str:
    return inline.text or " "


def _in_sentences(inlines: Sequence[Inline], ids: Iterator[int]) -> Iterator[Inline]:
    text = "".join(map(_text, inlines))
    owners: _Owners = [claim for claim, own in pruning.by_claim(inlines) for it in own for _ in _text(it)]
    at = 0
    for owner, run in [(owner, len(list(group))) for owner, group in groupby(owners)]:
        if owner is None:
            _share_out(text, owners, at, at + run, ids)
        at += run
    at = 0
    for inline in inlines:
        own = owners[at : (at := at + len(_text(inline)))]
        if inline.kind != "text":
            yield inline.model_copy(update={"claim": own[0]})
            continue
        for owner, pairs in groupby(zip(own, inline.text, strict=False), key=lambda pair: pair[0]):
            yield inline.model_copy(update={"text": "".join(char for _, char in pairs), "claim": owner})


def _share_out(text: str, owners: _Owners, start: int, end: int, ids: Iterator[int]) -> None:
    """Split the text between two claims into statements. In a 0.1.0 report it has their punctuation too."""
    if start > 0 and (closing := _CLOSING.match(text, start, end + 1)):
        after = min(closing.end(), end)
        owners[start:after], start = [owners[start - 1]] * (after - start), after
    if end < len(text) and (opening := _OPENING.search(text, max(start, end - _MOST_MARKS), end)):
        owners[opening.start() : end], end = [owners[end]] * (end - opening.start()), opening.start()
    for span in pairwise([start, *sentences.ends(text, start, end), end]):
        first, last = sentences.trim(text, *span)
        if length_in_words(text[first:last]) >= SHORTEST_SENTENCE or any(map(str.isdigit, text[first:last])):
            owners[first:last] = [next(ids)] * (last - first)
