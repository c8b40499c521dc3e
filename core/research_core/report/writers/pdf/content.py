"""A report as the JSON that report.typ lays out. Lengths are in points."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from research_core.prose.locales import ENGLISH
from research_core.report.paper import Note, Paper
from research_core.report.publication import Publication
from research_core.report.tree import Block, Section
from research_core.report.writers.pdf import columns, widths
from research_core.report.writers.pdf.limits import Size
from research_core.report.writers.pdf.paragraphs import SMALL_SIZE, WIDTH, Paragraphs, Place, locale_json
from research_core.report.writers.pdf.runs import Json, Run, has_code, printable, text_of
from research_core.text import one_line

_INDENT = 18
_NARROWEST = 260  # deeper lists and quotes are no longer indented
_HEADING_SIZES = (16, 13.5, 11, 10)
_TITLE_SIZE, _LONG_TITLE_SIZE = 20, 14
_LONG_TITLE = 60  # ems; a whole question can be the title
_LARGEST_NUMBER = 999_999_999  # as in Markdown
_TALLEST_REPEATED_HEADER = 8  # lines
# Typst lays out a whole table, list or quote again for each footnote in it, and keeps every attempt.
_MOST_NOTES_TIMES_LINES = 4000


def content(publication: Publication) -> Json:
    return _Content(Paper(publication)).document()


class _Content:
    def __init__(self, paper: Paper) -> None:
        self._paper = paper
        self._size = Size()
        self._paragraphs = Paragraphs(paper, self._size)

    def document(self) -> Json:
        paper, own = self._paper, self._paragraphs.own
        title = self._paragraphs.runs(paper.title.inlines)
        name = one_line(text_of([run for run in title if not run.note]), 500)
        size = _LONG_TITLE_SIZE if widths.width(name) > _LONG_TITLE else _TITLE_SIZE
        return {
            "name": name,
            "locale": locale_json(paper.locale),
            "width": WIDTH,
            "title": self._paragraphs.of_runs(title, replace(own, size=size)),
            "preamble": self._blocks(paper.preamble, replace(own, size=SMALL_SIZE)),
            "body": [it for section in paper.sections for it in self._section(section)],
            "appendix": self._blocks(paper.appendix, self._paragraphs.quoted),
        }

    def _section(self, section: Section) -> Iterator[Json]:
        own = self._paragraphs.own
        if section.heading:
            yield from self._block(section.heading, own)
        for block in section.blocks:
            if section.lists_sources and block.kind == "bullets":
                # An entry starts with its source's number, so it needs no bullet.
                yield {"kind": "sources", "blocks": self._blocks(block.children, self._paragraphs.quoted)}
            elif _has_too_many_footnotes(block):
                notes: list[Json] = []
                yield from self._block(block, replace(own, endnotes=notes))
                yield {"kind": "endnotes", "notes": notes}
            else:
                yield from self._block(block, own)

    def _blocks(self, blocks: Iterable[Block], place: Place) -> list[Json]:
        return [it for block in blocks for it in self._block(block, place)]

    def _block(self, block: Block, place: Place) -> Iterator[Json]:
        match block.kind:
            case "heading":
                level = min(max(block.number or 1, 1), 6)
                size = _HEADING_SIZES[min(level, len(_HEADING_SIZES)) - 1]
                line = self._paragraphs.of_inlines(block.inlines, replace(place, size=size))
                yield {**line, "kind": "heading", "level": level}
            case "code" | "math":
                code = [Run(printable(block.text).expandtabs(4).strip("\n"), ("code",))]
                inside = Place(lambda _: ENGLISH, place.room - _INDENT, SMALL_SIZE)
                yield {**self._paragraphs.of_runs(code, inside), "kind": "code"}
            case "rule":
                yield {"kind": "rule"}
            case "table":
                yield from self._table(block, place)
            case "quote" if place.room > _NARROWEST:
                children = self._blocks(block.children, replace(place, room=place.room - _INDENT))
                yield {"kind": "quote", "dir": _direction(block, place), "blocks": children}
            case "bullets" | "numbers" if place.room > _NARROWEST:
                yield self._list(block, place)
            case _:
                if block.inlines:
                    yield self._paragraphs.of_inlines(block.inlines, place)
                yield from self._blocks(block.children, place)

    def _list(self, block: Block, place: Place) -> Json:
        start = 1 if block.number is None else min(max(block.number, 0), _LARGEST_NUMBER)
        number = str(start + len(block.children)) if block.kind == "numbers" else ""
        inside = replace(place, room=place.room - _INDENT - place.size * widths.width(number))
        items = [self._blocks([item], inside) for item in block.children]
        return {"kind": block.kind, "start": start, "dir": _direction(block, place), "items": items}

    def _table(self, table: Block, place: Place) -> Iterator[Json]:
        count = max((len(row.children) for row in table.children), default=0)
        if not count:
            return
        self._size.check(count * len(table.children), "paragraphs and table cells")
        rows = [[self._paragraphs.runs(cell.inlines) for cell in row.children] for row in table.children]
        rows = [row + [[]] * (count - len(row)) for row in rows]
        aligns = dict(enumerate(cell.align for cell in table.children[0].children))
        direction = _direction(table, place)
        for number, part in enumerate(columns.fit([*map(_column, zip(*rows, strict=True))], place.room)):
            if number == 1:  # the first column comes again, but its notes must not
                rows = [[[run for run in row[0] if not run.note], *row[1:]] for row in rows]
            places = {
                at: replace(place, room=width - 2 * columns.PADDING, size=part.text_size)
                for at, width in part.widths.items()
            }
            lines = max(_height(rows[0][at], it) for at, it in places.items())
            yield {
                "kind": "table",
                "dir": direction,
                "padding": columns.PADDING,
                "widths": list(part.widths.values()),
                "aligns": [aligns.get(at) for at in places],
                "repeats_header": lines <= _TALLEST_REPEATED_HEADER,
                "rows": [
                    [self._paragraphs.of_runs(row[at], it) for at, it in places.items()] for row in rows
                ],
            }


def _direction(block: Block, place: Place) -> str:
    return place.locale_of(block.prose()).direction


def _column(cells: Sequence[Sequence[Run]]) -> columns.Column:
    texts = [(text_of(cell), has_code(cell)) for cell in cells]
    return columns.Column(
        word=max(widths.widest_word(text, is_code=is_code) for text, is_code in texts),
        line=max(widths.width(text, is_code=is_code) for text, is_code in texts),
    )


def _height(cell: Sequence[Run], place: Place) -> float:
    """In lines, roughly, with its footnotes."""
    text = text_of(cell)
    notes = sum(len(run.note.lines) for run in cell if run.note)
    return notes + text.count("\n") + widths.width(text) * place.size / place.room


def _has_too_many_footnotes(block: Block) -> bool:
    notes = sum(isinstance(it, Note) for child in block.children for it in child.all_inlines())
    return notes > 0 and notes * _lines(block) > _MOST_NOTES_TIMES_LINES


def _lines(block: Block) -> int:
    own = bool(block.inlines) + sum(len(it.text) for it in block.inlines) // 80 + block.text.count("\n")
    return max(own + sum(map(_lines, block.children)), 1)
