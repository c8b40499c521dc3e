"""A report as the JSON that report.typ lays out. Lengths are in points."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from research_core.prose.locales import ENGLISH, Locale
from research_core.report.paper import Note, Paper
from research_core.report.publication import Publication
from research_core.report.tree import Block, Inline, Section
from research_core.report.writers.pdf import columns, widths
from research_core.report.writers.pdf.limits import Size
from research_core.report.writers.pdf.runs import Json, Run, has_code, printable, runs, text_of, with_breaks
from research_core.text import one_line

_WIDTH, _INDENT = 465, 18
_NARROWEST = 260  # deeper lists and quotes are no longer indented
_HEADING_SIZES, _TEXT_SIZE, _SMALL_SIZE, _NOTE_SIZE = (16, 13.5, 11, 10), 10, 9, 7.5
_TITLE_SIZE, _LONG_TITLE_SIZE, _LONG_TITLE = 20, 14, 60  # the last in ems; a whole question can be the title
_LARGEST_NUMBER = 999_999_999  # as in Markdown
_TALLEST_REPEATED_HEADER = 8  # lines


@dataclass(frozen=True)
class _Place:
    """What a block takes from those around it."""

    locale_of: Callable[[str], Locale]
    room: float = _WIDTH
    size: float = _TEXT_SIZE


def content(publication: Publication) -> Json:
    return _Content(Paper(publication)).document()


class _Content:
    def __init__(self, paper: Paper) -> None:
        self._paper = paper
        self._size = Size()
        self._own = _Place(cache(paper.locale.of_own_text))
        self._quoted = _Place(cache(paper.locale.of_quotation), size=_SMALL_SIZE)

    def document(self) -> Json:
        paper, own = self._paper, self._own
        name = one_line(text_of([it for it in runs(paper.title.inlines, set()) if not it.note]), 500)
        size = _LONG_TITLE_SIZE if widths.width(name) > _LONG_TITLE else _TITLE_SIZE
        body: list[Json] = []
        for section in paper.sections:
            body += self._blocks(filter(None, [section.heading]), own)
            body += self._sources(section) if section.lists_sources else self._blocks(section.blocks, own)
        return {
            "name": name,
            "locale": _locale(paper.locale),
            "width": _WIDTH,
            "title": self._line(paper.title.inlines, replace(own, size=size)),
            "preamble": self._blocks(paper.preamble, replace(own, size=_SMALL_SIZE)),
            "body": body,
            "appendix": self._blocks(paper.appendix, self._quoted),
        }

    def _sources(self, section: Section) -> list[Json]:
        """An entry starts with its source's number, so it needs no bullet."""
        entries = [
            it for block in section.blocks for it in (block.children if block.kind == "bullets" else [block])
        ]
        return [{"kind": "sources", "blocks": self._blocks(entries, self._quoted)}]

    def _blocks(self, blocks: Iterable[Block], place: _Place) -> list[Json]:
        return [it for block in blocks for it in self._block(block, place)]

    def _block(self, block: Block, place: _Place) -> Iterator[Json]:
        match block.kind:
            case "heading":
                level = min(max(block.number or 1, 1), 6)
                size = _HEADING_SIZES[min(level, len(_HEADING_SIZES)) - 1]
                line = self._line(block.inlines, replace(place, size=size))
                yield {**line, "kind": "heading", "level": level}
            case "code" | "math":
                code = [Run(printable(block.text).expandtabs(4).strip("\n"), ("code",))]
                inside = replace(place, room=place.room - _INDENT, size=_SMALL_SIZE)
                yield {**self._paragraph(code, inside, ENGLISH), "kind": "code"}
            case "rule":
                yield {"kind": "rule"}
            case "table":
                yield from self._table(block, place)
            case "quote" if place.room > _NARROWEST:
                children = self._blocks(block.children, replace(place, room=place.room - _INDENT))
                yield {"kind": "quote", "dir": self._direction(block, place), "blocks": children}
            case "bullets" | "numbers" if place.room > _NARROWEST:
                yield self._list(block, place)
            case _:
                if block.inlines:
                    yield self._line(block.inlines, place)
                yield from self._blocks(block.children, place)

    def _list(self, block: Block, place: _Place) -> Json:
        start = 1 if block.number is None else min(max(block.number, 0), _LARGEST_NUMBER)
        digits = len(str(start + len(block.children))) if block.kind == "numbers" else 0
        inside = replace(place, room=place.room - _INDENT - 0.6 * place.size * digits)
        items = [self._blocks([item], inside) for item in block.children]
        return {"kind": block.kind, "start": start, "dir": self._direction(block, place), "items": items}

    def _table(self, table: Block, place: _Place) -> Iterator[Json]:
        count = max((len(row.children) for row in table.children), default=0)
        if not count:
            return
        self._size.check(count * len(table.children), "paragraphs and table cells")
        rows = [[self._runs(cell.inlines) for cell in row.children] for row in table.children]
        rows = [row + [[]] * (count - len(row)) for row in rows]
        aligns = dict(enumerate(cell.align for cell in table.children[0].children))
        direction = self._direction(table, place)
        for number, part in enumerate(columns.fit([*map(_column, zip(*rows, strict=True))], place.room)):
            if number == 1:  # the first column comes again, but its notes must not
                rows = [[[run for run in row[0] if not run.note], *row[1:]] for row in rows]
            places = {
                at: replace(place, room=width - 2 * columns.PADDING, size=part.text_size)
                for at, width in part.widths.items()
            }
            lines = max(widths.width(text_of(rows[0][at])) * it.size / it.room for at, it in places.items())
            yield {
                "kind": "table",
                "dir": direction,
                "padding": columns.PADDING,
                "widths": list(part.widths.values()),
                "aligns": [aligns.get(at) for at in places],
                "repeats_header": lines <= _TALLEST_REPEATED_HEADER,
                "rows": [[self._paragraph(row[at], it) for at, it in places.items()] for row in rows],
            }

    def _direction(self, block: Block, place: _Place) -> str:
        return place.locale_of(block.prose()).direction

    def _line(self, inlines: Sequence[Inline], place: _Place) -> Json:
        return self._paragraph(self._runs(inlines), place)

    def _runs(self, inlines: Sequence[Inline]) -> list[Run]:
        return list(runs(inlines, self._paper.doubted))

    def _paragraph(self, line: Sequence[Run], place: _Place, locale: Locale | None = None) -> Json:
        self._size.add(1, "paragraphs and table cells")
        self._size.add(len(text_of(line)), "characters")
        words = [it for it in line if not it.note and not {"code", "mark"} & {*it.styles}]
        locale = locale or place.locale_of(text_of(words))
        written = [self._run(run, pieces) for run, pieces in with_breaks(line, place.room / place.size)]
        return {"kind": "paragraph", "size": place.size, "locale": _locale(locale), "runs": written}

    def _run(self, run: Run, pieces: list[str]) -> Json | str:
        if run.note:
            return {"note": run.text, "lines": self._note(run.note)}
        if not run.styles and not run.url and len(pieces) == 1:
            return run.text
        self._size.add(len(run.url or ""), "characters")
        return {"pieces": pieces, "styles": run.styles, "url": run.url}

    def _note(self, note: Note) -> list[Json]:
        self._size.add(1, "notes")
        place = replace(self._quoted, room=_WIDTH - 2 * _INDENT, size=_NOTE_SIZE)
        return [self._line(line, place) for line in note.lines]


def _column(cells: Sequence[Sequence[Run]]) -> columns.Column:
    texts = [(text_of(cell), has_code(cell)) for cell in cells]
    return columns.Column(
        word=max(widths.widest_word(text, is_code=is_code) for text, is_code in texts),
        line=max(widths.width(text, is_code=is_code) for text, is_code in texts),
    )


def _locale(locale: Locale) -> Json:
    language, _, script = locale.tag.partition("-")
    return {"lang": language or "und", "region": "TW" if script == "Hant" else None, "dir": locale.direction}
