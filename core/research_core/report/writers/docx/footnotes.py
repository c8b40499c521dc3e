"""The footnotes, and the references to them from the text and the appendix."""

from collections.abc import Iterator

from research_core.prose.locales import Locale
from research_core.report.paper.notes import Note, NoteNumber, labels
from research_core.report.writers.docx import languages, markup, styles
from research_core.report.writers.docx.markup import Xml, element, flag, paragraph, run, value
from research_core.report.writers.docx.pieces import Piece
from research_core.report.writers.docx.runs import Runs

SEPARATORS = {-1: "separator", 0: "continuationSeparator"}
"""The rules above a page's notes, which Word keeps as footnotes with these ids."""
MOST_FOOTNOTES = 32_766
"""Their ids have 16 bits. Later citations are written as their sources' numbers."""

_RAISED = value("rStyle", "FootnoteReference")


class Footnotes:
    """Word numbers them itself, in the order in which they are written."""

    def __init__(self, report: Locale, *, has_appendix: bool) -> None:
        self._report, self._has_appendix = report, has_appendix
        self._runs = Runs(report)
        self._ids: dict[int, int] = {}
        self.links = self._runs.links
        self.content = [self._separator(id, kind) for id, kind in SEPARATORS.items()]

    def write(self, piece: Piece) -> Xml | None:
        """The runs for a piece that is a note, or names one."""
        if isinstance(piece.inline, Note):
            return self._reference(piece.inline, flag("rtl", piece.is_rtl))
        if isinstance(piece.inline, NoteNumber) and (id := self._ids.get(piece.inline.number)):
            # A field, so that the appendix can follow when editing renumbers the notes.
            return markup.field(rf"NOTEREF {_bookmark(id)} \h", run(markup.text(str(id))))
        return None

    def _reference(self, note: Note, direction: Xml) -> Xml:
        id = len(self.content) - len(SEPARATORS) + 1
        if id > MOST_FOOTNOTES:
            return run(markup.text(labels(note.sources)), _RAISED)
        self._ids[note.number] = id
        self.content.append(element("footnote", *self._paragraphs(note), id=id))
        reference = run(element("footnoteReference", id=id), _RAISED, direction)
        if not self._has_appendix:
            return reference
        start, end = element("bookmarkStart", id=id, name=_bookmark(id)), element("bookmarkEnd", id=id)
        return markup.joined([start, reference, end])

    def _paragraphs(self, note: Note) -> Iterator[Xml]:
        locale = self._report
        rtl = flag("rtl", locale.direction == "rtl")
        number = [run(flag("footnoteRef"), _RAISED, rtl), run(flag("tab"), rtl)]
        for at, line in enumerate(note.lines):
            runs = self._runs.line(line, locale)
            content = [*([] if at else number), *runs]
            indent = [element("ind", left=styles.NOTE_INDENT, firstLine=0)] if at else []
            yield paragraph("FootnoteText", content, languages.direction(locale), *indent)

    def _separator(self, id: int, kind: str) -> Xml:
        tight = element("spacing", after=0, line=240, lineRule="auto")
        rule = paragraph("Normal", [run(flag(kind))], tight, languages.direction(self._report))
        return element("footnote", rule, type=kind, id=id)


def _bookmark(id: int) -> str:
    return f"_Ref{id:09}"  # Word hides those that start with an underscore
