"""Each claim with its verdict and its passages, under the numbers of its notes."""

from collections.abc import Iterator, Sequence

from research_core.report import tree
from research_core.report.labels import MEANINGS, is_inferred, why_unchecked
from research_core.report.paper.notes import INFERRED, NoteNumber, Notes
from research_core.report.quoting import quoted
from research_core.report.tree import Block, Inline
from research_core.text import clean


def appendix(notes: Notes) -> Iterator[Block]:
    if notes.claims:
        yield tree.heading("Appendix: the passages", 1)
    for id, claim in notes.claims.items():
        verdict = Inline(text=f": {claim.verdict}{', inferred' if is_inferred(claim) else ''}")
        yield Block(kind="heading", number=2, inlines=[*_note_numbers(notes.numbers[id]), verdict])
        yield tree.paragraph(tree.plain(claim.text, "emphasis"))
        if claim.verdict != "supported" or is_inferred(claim):
            meaning = INFERRED if is_inferred(claim) else MEANINGS[claim.verdict]
            yield tree.paragraph(tree.plain(claim.reason.strip() or meaning))
        if why := why_unchecked(claim):
            yield tree.paragraph(tree.plain(why))
        for it in quoted(claim, notes.sources):
            if it.id is not None:
                yield notes.source_line(it.id, id)
            if passage := it.passage or next((more.text for more in it.more), ""):
                yield Block(kind="quote", children=[tree.paragraph(*_passage(passage, claim.focus))])


def _note_numbers(numbers: Sequence[int]) -> Iterator[Inline]:
    yield Inline(text="Notes " if numbers[1:] else "Note " if numbers else "Not found in the text")
    for at, number in enumerate(numbers):
        if at:
            yield Inline(text=", ")
        yield NoteNumber(text=str(number), number=number)


def _passage(text: str, focus: str | None) -> Iterator[Inline]:
    text, focus = _without_blank_lines(text), _without_blank_lines(focus or "")
    before, found, after = text.partition(focus) if focus else (text, "", "")
    for piece in (Inline(text=before), Inline(text=found, styles=("strong",)), Inline(text=after)):
        for at, row in enumerate(piece.text.split("\n")):
            if at:
                yield Inline(kind="break")
            if row:
                yield piece.model_copy(update={"text": row})


def _without_blank_lines(text: str) -> str:
    return "\n".join(row for row in clean(text).split("\n") if row.strip())
