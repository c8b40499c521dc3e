"""A report as the JSON that report.typ lays out. Lengths are in points."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from research_core.prose.locales import ENGLISH
from research_core.report.paper import Paper, tables, widths
from research_core.report.paper.notes import Note
from research_core.report.paper.spans import legal
from research_core.report.publication import Publication
from research_core.report.tree import Block, Section
from research_core.report.writers.pdf.limits import Size
from research_core.report.writers.pdf.paragraphs import SMALL_SIZE, WIDTH, Paragraphs, Place, locale_json
from research_core.report.writers.pdf.runs import Json, Run, printable
from research_core.text import one_line

_INDENT = 18
_NARROWEST = 260  # deeper lists and quotes are no longer indented
_HEADING_SIZES = (13.5, 11, 10)
_TITLE_SIZE, _LONG_TITLE_SIZE = 20, 14
_LONG_TITLE = 60  # ems; a whole question can be the title
_TALLEST_REPEATED_HEADER, _TALLEST_UNBROKEN_ROW = 8, 14  # lines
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
        paper, page = self._paper, Place(self._paper.locale)
        small = replace(page, size=SMALL_SIZE)
        name = one_line(legal("".join(it.text for it in paper.title.inlines)), 500)
        size = _LONG_TITLE_SIZE if widths.width(name) > _LONG_TITLE else _TITLE_SIZE
        return {
            "name": name,
            "locale": locale_json(paper.locale),
            "width": WIDTH,
            "title": self._paragraphs.of_block(paper.title, replace(page, size=size)),
            "preamble": self._blocks(paper.preamble, small),
            "body": [it for section in paper.sections for it in self._section(section, page)],
            "appendix": [
                it
                for block in paper.appendix
                for it in self._block(block, replace(small, locale=ENGLISH, is_passage=block.kind == "quote"))
            ],
        }

    def _section(self, section: Section, page: Place) -> Iterator[Json]:
        if section.heading:
            yield from self._block(section.heading, page)
        if section.lists_sources:
            yield {"kind": "sources", "blocks": self._blocks(section.blocks, replace(page, size=SMALL_SIZE))}
            return
        for block in section.blocks:
            if _has_too_many_footnotes(block):
                notes: list[Json] = []
                yield from self._block(block, replace(page, endnotes=notes))
                yield {"kind": "endnotes", "notes": notes}
            else:
                yield from self._block(block, page)

    def _blocks(self, blocks: Iterable[Block], place: Place) -> list[Json]:
        return [it for block in blocks for it in self._block(block, place)]

    def _block(self, block: Block, place: Place) -> Iterator[Json]:
        match block.kind:
            case "heading":
                size = _HEADING_SIZES[min(block.number or 1, len(_HEADING_SIZES)) - 1]
                line = self._paragraphs.of_block(block, replace(place, size=size))
                yield {**line, "kind": "heading", "level": block.number}
            case "code" | "math":
                code = [Run(printable(block.text).expandtabs(4).strip("\n"), ("code",))]
                inside = Place(ENGLISH, place.room - _INDENT, SMALL_SIZE)
                yield {**self._paragraphs.of_runs(code, inside), "kind": "code"}
            case "rule":
                yield {"kind": "rule"}
            case "table" if isinstance(block, tables.Table):
                yield self._table(block, self._inside(block, place))
            case "quote" if place.room > _NARROWEST:
                inside = self._inside(block, place, _INDENT)
                yield {
                    "kind": "quote",
                    "dir": inside.locale.direction,
                    "blocks": self._blocks(block.children, inside),
                }
            case "bullets" | "numbers" if place.room > _NARROWEST:
                yield self._list(block, place)
            case _:
                if block.inlines:
                    yield self._paragraphs.of_block(block, place)
                yield from self._blocks(block.children, place)

    def _inside(self, block: Block, place: Place, indent: float = 0) -> Place:
        return replace(place, locale=self._paragraphs.locale_of(block, place), room=place.room - indent)

    def _list(self, block: Block, place: Place) -> Json:
        last = str((block.number or 0) + len(block.children)) if block.kind == "numbers" else ""
        inside = self._inside(block, place, _INDENT + place.size * widths.width(last))
        items = [self._blocks([item], inside) for item in block.children]
        return {"kind": block.kind, "start": block.number, "dir": inside.locale.direction, "items": items}

    def _table(self, table: tables.Table, place: Place) -> Json:
        columns = [share * place.room for share in table.shares]
        places = [replace(place, room=it - 2 * tables.PADDING, size=table.text_size) for it in columns]
        rows = [list(zip(row.children, places, strict=True)) for row in table.children]
        return {
            "kind": "table",
            "dir": place.locale.direction,
            "padding": tables.PADDING,
            "widths": columns,
            "aligns": [cell.align for cell, _ in rows[0]],
            "repeats_header": _height(rows[0]) <= _TALLEST_REPEATED_HEADER,
            "rows": [
                {
                    "cells": [self._paragraphs.of_block(*it) for it in row],
                    "may_break": _height(row) > _TALLEST_UNBROKEN_ROW,
                }
                for row in rows
            ],
        }


def _height(row: list[tuple[Block, Place]]) -> float:
    """In lines, roughly, with its footnotes."""
    notes = sum(len(it.lines) for cell, _ in row for it in cell.inlines if isinstance(it, Note))
    return notes + max(
        sum((it.kind == "break") + widths.width(it.text) * place.size / place.room for it in cell.inlines)
        for cell, place in row
    )


def _has_too_many_footnotes(block: Block) -> bool:
    notes = sum(isinstance(it, Note) for child in block.children for it in child.all_inlines())
    return notes > 0 and notes * _lines(block) > _MOST_NOTES_TIMES_LINES


def _lines(block: Block) -> int:
    own = bool(block.inlines) + sum(len(it.text) for it in block.inlines) // 80 + block.text.count("\n")
    return max(own + sum(map(_lines, block.children)), 1)
