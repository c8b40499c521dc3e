"""A line of the report, with its notes, as JSON for report.typ. Lengths are in points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from research_core.prose.locales import Locale
from research_core.report.paper import Note, Paper
from research_core.report.tree import Inline
from research_core.report.writers.pdf.limits import Size
from research_core.report.writers.pdf.runs import Json, Run, runs, text_of, with_breaks

WIDTH = 465
TEXT_SIZE, SMALL_SIZE, _NOTE_SIZE = 10, 9, 7.5
_NOTE_WIDTH = WIDTH - 30


@dataclass(frozen=True)
class Place:
    """What a block takes from those around it."""

    locale_of: Callable[[str], Locale]
    room: float = WIDTH
    size: float = TEXT_SIZE
    endnotes: list[Json] | None = None
    """Collects the notes, if they are to follow the block and not to be footnotes."""


class Paragraphs:
    def __init__(self, paper: Paper, size: Size) -> None:
        self._doubted = paper.doubted
        self._size = size
        self.own = Place(cache(paper.locale.of_own_text))
        """For the report's own text."""
        self.quoted = Place(cache(paper.locale.of_quotation), size=SMALL_SIZE)
        """For sources and their passages."""

    def runs(self, inlines: Sequence[Inline]) -> list[Run]:
        return list(runs(inlines, self._doubted))

    def of_inlines(self, inlines: Sequence[Inline], place: Place) -> Json:
        return self.of_runs(self.runs(inlines), place)

    def of_runs(self, line: Sequence[Run], place: Place) -> Json:
        self._size.add(1, "paragraphs and table cells")
        self._size.add(len(text_of(line)), "characters")
        words = text_of([it for it in line if not it.note and not {"code", "mark"} & {*it.styles}])
        written = [
            self._run(run, pieces, place) for run, pieces in with_breaks(line, place.room / place.size)
        ]
        locale = locale_json(place.locale_of(words))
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
        inside = replace(self.quoted, room=_NOTE_WIDTH, size=_NOTE_SIZE)
        written = {"note": str(note.number), "lines": [self.of_inlines(line, inside) for line in note.lines]}
        if place.endnotes is None:
            return written
        place.endnotes.append(written)
        return {"endnote": written["note"]}


def locale_json(locale: Locale) -> Json:
    language, _, script = locale.tag.partition("-")
    return {"lang": language or "und", "region": "TW" if script == "Hant" else None, "dir": locale.direction}
