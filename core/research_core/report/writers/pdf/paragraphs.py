"""A line of the report, with its notes, as JSON for report.typ. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from research_core.prose.locales import ENGLISH, Locale
from research_core.report.paper import Paper
from research_core.report.paper.notes import Note, SourceLine
from research_core.report.paper.spans import of_quotation, spans
from research_core.report.tree import Block
from research_core.report.writers.pdf.limits import Size
from research_core.report.writers.pdf.runs import Json, Run, runs, text_of, with_breaks

WIDTH = 465
TEXT_SIZE, SMALL_SIZE, _NOTE_SIZE = 10, 9, 7.5
_NOTE_WIDTH = WIDTH - 30


@dataclass(frozen=True)
class Place:
    """What a block takes from those around it."""

    locale: Locale
    room: float = WIDTH
    size: float = TEXT_SIZE
    endnotes: list[Json] | None = None
    """Collects the notes, if they are to follow the block and not to be footnotes."""
    is_passage: bool = False
    """Whether the text is a source's, and so may be in any language."""


class Paragraphs:
    def __init__(self, paper: Paper, size: Size) -> None:
        self._paper = paper
        self._size = size

    def of_block(self, line: Block, place: Place) -> Json:
        locale = self.locale_of(line, place)
        shown = runs(spans(line, locale, self._paper.locale), self._paper.doubted)
        return self.of_runs(list(shown), replace(place, locale=locale))

    def locale_of(self, block: Block, place: Place) -> Locale:
        report = self._paper.locale
        if isinstance(block, SourceLine):
            # The title's language chooses the font. In a right-to-left report, all such lines run that way.
            title = "".join(it.text for it in block.inlines if not it.text.isascii())
            own = of_quotation(report, title) if title else ENGLISH
            return replace(own, direction="rtl") if report.direction == "rtl" else own
        if place.is_passage:
            return report.of_quotation(block.prose())
        return self._paper.locale_of(block, place.locale)

    def of_runs(self, line: Sequence[Run], place: Place) -> Json:
        self._size.add(1, "paragraphs and table cells")
        self._size.add(len(text_of(line)), "characters")
        written = [
            self._run(run, pieces, place) for run, pieces in with_breaks(line, place.room / place.size)
        ]
        locale = locale_json(place.locale)
        return {"kind": "paragraph", "size": place.size, "locale": locale, "runs": written}

    def _run(self, run: Run, pieces: list[str], place: Place) -> Json | str:
        if run.note:
            return self._note(run.note, place)
        if not run.styles and not run.url and len(pieces) == 1:
            return pieces[0]
        self._size.add(len(run.url or ""), "characters")
        return {"pieces": pieces, "styles": run.styles, "url": run.url}

    def _note(self, note: Note, place: Place) -> Json:
        self._size.add(1, "notes")
        inside = Place(self._paper.locale, _NOTE_WIDTH, _NOTE_SIZE)
        written = {"note": str(note.number), "lines": [self.of_block(line, inside) for line in note.lines]}
        if place.endnotes is None:
            return written
        place.endnotes.append(written)
        return {"endnote": written["note"]}


def locale_json(locale: Locale) -> Json:
    language, _, script = locale.tag.partition("-")
    return {"lang": language or "und", "region": "TW" if script == "Hant" else None, "dir": locale.direction}
