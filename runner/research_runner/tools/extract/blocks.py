"""Cut HTML into paragraphs, headings, list items, table rows and code, without building a tree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from lxml import etree

from research_runner.tools.extract.elements import Element, classify

BlockKind = Literal["text", "heading", "item", "row", "code"]

_HEADING = re.compile("h[1-6]")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption"
    "|figure|footer|form|h[1-6r]|header|legend|li|main|menu|nav|noscript|[ou]l|p|pre|section|summary"
    "|table|t[dhr]"
)
# Cells with more text than this lay out a page; they are not data.
_LONGEST_CELL = 1500
_SPANNED_COLUMNS = 40  # spans further right are ignored, or padding could outgrow the page
_MOST_BLOCKS = 150_000
_PIECE = 64 * 1024


@dataclass(slots=True, eq=False)
class Block:
    kind: BlockKind
    text: str
    element: Element
    marker: str = ""  # the Markdown that goes before the text
    linked: int = 0  # characters inside links
    links: tuple[str, ...] = ()


@dataclass
class Outline:
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    base: str = ""
    truncated: bool = False


@dataclass(slots=True, eq=False)
class _Cell:
    first_block: int
    column: int


@dataclass
class _Table:
    element: Element
    cells: list[_Cell] = field(default_factory=list)  # of the open row
    taken: dict[int, int] = field(default_factory=dict)  # column: rows that a cell still spans there


def outline(html: str) -> Outline:
    page = Outline()
    parser = etree.HTMLParser(target=_Cutter(page), encoding="utf-8", huge_tree=True)
    parser.feed(b" ")  # closing a parser that was never fed is an error
    for start in range(0, len(html), _PIECE):
        if len(page.blocks) > _MOST_BLOCKS:
            page.truncated = True
            break
        parser.feed(html[start : start + _PIECE].encode())
    parser.close()
    return page


class _Cutter:
    """An lxml parser target. The parser balances tags, so every start has its end."""

    def __init__(self, page: Outline) -> None:
        self._outline = page
        self._element = Element("")
        self._open: dict[str, list[Element]] = {"a": [], "pre": [], "ul": [], "h": []}
        self._tables: list[_Table] = []
        self._pieces: list[str] = []
        self._links: list[str] = []
        self._linked = 0
        self._bullet = ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        element = classify(tag, attributes, self._element)
        if not element.unseen:
            self._break(tag)
        self._element = element
        if element.unseen:
            return
        if (family := _family(tag)) in self._open:
            self._open[family].append(element)
        match tag:
            case "a" if href := attributes.get("href"):
                self._links.append(href)
            case "base":
                self._outline.base = self._outline.base or attributes.get("href") or ""
            case "br":
                self._pieces.append("\n")
            case "sup" if self._pieces and self._pieces[-1][-1:].isdigit():
                self._pieces.append("^")  # or 10⁶ would read as 106
            case "ol":
                element.count = _number(attributes.get("start")) - 1
            case "li":
                self._bullet = self._next_bullet()
            case "table":
                self._tables.append(_Table(element))
            case "td" | "th" if self._tables:
                self._start_cell(self._tables[-1], attributes)

    def data(self, text: str) -> None:
        if self._element.unseen:
            return
        if self._element.tag == "title":
            self._outline.title = (self._outline.title + text)[:1000]
            return
        self._pieces.append(text if self._open["pre"] else text.replace("\n", " "))
        size = len(text.strip())
        self._element.size += size
        if self._open["a"]:
            self._linked += size
            self._element.linked += size

    def end(self, _: str) -> None:
        element = self._element
        if not element.unseen:
            self._break(element.tag, closing=True)
            if (family := _family(element.tag)) in self._open:
                self._open[family].pop()
            if element.tag == "li":
                self._bullet = ""
            if element.tag in ("tr", "table") and self._tables:
                self._end_row(self._tables[-1] if element.tag == "tr" else self._tables.pop())
        if element.parent:
            self._element = element.parent
            self._element.size += element.size
            self._element.linked += element.linked
            self._element.pictures += element.pictures

    def close(self) -> None:
        self._flush()

    def _break(self, tag: str, *, closing: bool = False) -> None:
        if not _BLOCK.fullmatch(tag):
            return
        if not self._open["pre"] or tag == "pre":
            self._flush()
        elif closing and self._pieces and not self._pieces[-1].endswith("\n"):
            self._pieces.append("\n")  # highlighters wrap each line in an element

    def _flush(self) -> None:
        raw = "".join(self._pieces)
        self._pieces.clear()
        if not raw.strip():
            return
        lines = (" ".join(line.split()) for line in raw.split("\n"))
        block = Block(
            "text", "\n".join(filter(None, lines)), self._element, "", self._linked, (*self._links,)
        )
        if self._open["pre"]:
            block.kind, block.text = "code", raw.strip("\n").rstrip()
        elif self._open["h"]:
            block.kind, block.marker = "heading", "#" * int(self._open["h"][-1].tag[1]) + " "
        elif self._bullet:
            block.kind, block.marker = "item", self._bullet
        self._outline.blocks.append(block)
        self._links, self._linked, self._bullet = [], 0, ""

    def _next_bullet(self) -> str:
        lists = self._open["ul"]
        indent = "  " * min(len(lists) - 1, 6)
        if lists and lists[-1].tag == "ol":
            lists[-1].count += 1
            return f"{indent}{lists[-1].count}. "
        return f"{indent}- "

    def _start_cell(self, table: _Table, attributes: Mapping[str, str]) -> None:
        # Spans leave empty cells, so that each value stays under its own heading.
        column = table.cells[-1].column + 1 if table.cells else 0
        while column in table.taken:
            column += 1
        table.cells.append(_Cell(len(self._outline.blocks), column))
        width = _number(attributes.get("colspan"))
        spanned = range(column, min(column + width, _SPANNED_COLUMNS))
        table.taken |= dict.fromkeys(spanned, _number(attributes.get("rowspan")))

    def _end_row(self, table: _Table) -> None:
        cells, table.cells = table.cells, []
        table.taken = {column: rows - 1 for column, rows in table.taken.items() if rows > 1}
        if not cells or cells[-1].column == 0:
            return
        blocks = self._outline.blocks
        inside = blocks[cells[0].first_block :]
        if not inside or any(_lays_out(block) for block in inside):
            return
        texts = [""] * (cells[-1].column + 1)
        for cell, end in zip(cells, [*(cell.first_block for cell in cells[1:]), None], strict=True):
            words = " ".join(block.text for block in blocks[cell.first_block : end]).split()
            texts[cell.column] = " ".join(words).replace("|", "\\|")
        if max(map(len, texts)) <= _LONGEST_CELL:
            links = tuple(link for block in inside for link in block.links)
            linked = sum(block.linked for block in inside)
            row = Block("row", f"| {' | '.join(texts)} |", table.element, "", linked, links)
            blocks[cells[0].first_block :] = [row]


def _lays_out(block: Block) -> bool:
    return (
        block.kind == "row" or block.marker in ("# ", "## ") or (block.kind == "code" and "\n" in block.text)
    )


def _family(tag: str) -> str:
    return "h" if _HEADING.fullmatch(tag) else "ul" if tag == "ol" else tag


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 7 else 1
