"""Write a report's tree as Markdown, in which all text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt

from research_core.api.evidence import UNSUPPORTED_MARK
from research_core.report.tree import Block, Inline, Report, Style
from research_core.report.writers import emphasis
from research_core.report.writers.escaping import (
    code_span,
    escape_inline,
    escape_math,
    escape_start,
    fence_for,
)

if TYPE_CHECKING:
    from research_core.report.publication import Publication

_RENDERER = MarkdownIt("commonmark").enable("strikethrough")
_DISPENSABLE: list[tuple[Style, ...]] = [(), ("emphasis",), ("emphasis", "strong")]
_DELIMITERS: dict[Style, str] = {"emphasis": "*", "strong": "**", "strike": "~~"}
_ALIGNMENTS = {"left": ":--", "center": ":-:", "right": "--:", None: "---"}
_LISTS = ("bullets", "numbers")


def export(publication: "Publication") -> str:
    """As it was stored, so that it has the hash that the task's status gives."""
    return publication.markdown


def write(report: Report) -> str:
    return _blocks(report.blocks())


def _blocks(blocks: Iterable[Block], *, in_item: bool = False) -> str:
    parts: list[str] = []
    previous, alternate = "", False
    for block in blocks:
        # Two lists in a row stay two only if their bullets differ.
        alternate = block.kind == previous and not alternate
        if text := _block(block, alternate):
            tight = in_item and previous == "paragraph" and block.kind in _LISTS and block.number in (None, 1)
            parts += ["\n" if tight else "\n\n", text]
            previous = block.kind
    return "".join(parts[1:])


def _block(block: Block, alternate: bool) -> str:
    match block.kind:
        case "heading":
            text = re.sub("#$", r"\\#", _line(block.inlines).replace("\n", " "))
            return f"{'#' * (block.number or 1)} {text}"
        case "code":
            fence = fence_for(block.text, 3)
            return f"{fence}{block.language}\n{block.text}\n{fence}"
        case "math":
            return escape_math(block.text)
        case "rule":
            return "***"
        case "quote":
            return _indent(_blocks(block.children), "> ", "> ")
        case "bullets" | "numbers":
            return "\n".join(filter(None, _items(block, alternate)))
        case "table":
            # Text has its pipes escaped already; those in code and math still need it.
            rows = [
                [re.sub(r"(?<!\\)\|", r"\\|", _line(cell.inlines)) for cell in row.children]
                for row in block.children
            ]
            rows.insert(1, [_ALIGNMENTS[cell.align] for cell in block.children[0].children])
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return _line(block.inlines)


def _items(block: Block, alternate: bool) -> Iterator[str]:
    for number, item in enumerate(block.children, min(block.number or 0, 10**8)):
        bullet = f"{number}{'.)'[alternate]} " if block.kind == "numbers" else f"{'-+'[alternate]} "
        yield _indent(_blocks(item.children, in_item=True), bullet, " " * len(bullet))


def _indent(text: str, first: str, rest: str) -> str:
    rows = enumerate(text.split("\n") if text else [])
    return "\n".join((rest if at else first) + row if row else rest.rstrip() for at, row in rows)


def _line(inlines: Sequence[Inline]) -> str:
    plain = _delimited([emphasis.without(it, *_DELIMITERS) for it in inlines])
    if not any(inline.styles for inline in inlines):
        return plain
    # Styles that overlap may have no spelling at all. The line is better off without one than with asterisks.
    for dropped in _DISPENSABLE:
        styled = _delimited(emphasis.fitted([emphasis.without(it, *dropped) for it in inlines]))
        if _as_shown(styled) == _as_shown(plain):
            return styled
    return plain


def _as_shown(line: str) -> list[str]:
    tokens = _RENDERER.parseInline(line)[0].children or []
    return "".join(token.content for token in tokens).split()


def _delimited(inlines: Sequence[Inline]) -> str:
    parts: list[str] = []
    opened: tuple[Style, ...] = ()
    after_bracket, has_text = False, False
    for inline in [*_joined(inlines), Inline()]:
        delimiters, opened = _restyle(opened, inline.styles), inline.styles
        piece = _inline(inline)
        # "[1](" would start a link, and "[1]:" at the start of a line a definition.
        if after_bracket and not delimiters and piece.startswith("(" if has_text else ("(", ":")):
            piece = "\\" + piece
        parts += [delimiters, piece]
        after_bracket = inline.kind in ("citation", "mark", "label")
        has_text |= not after_bracket
    return "\n".join(escape_start(row.strip()) for row in "".join(parts).split("\n") if row.strip())


def _joined(inlines: Sequence[Inline]) -> Iterator[Inline]:
    """Text or code that only a claim's edge divides is one piece, since escaping depends on neighbours."""
    for (kind, styles), group in groupby(inlines, key=lambda inline: (inline.kind, inline.styles)):
        if kind in ("text", "code"):
            yield Inline(kind=kind, styles=styles, text="".join(inline.text for inline in group))
        else:
            yield from group


def _restyle(old: Sequence[Style], new: Sequence[Style]) -> str:
    kept = 0
    while kept < min(len(old), len(new)) and old[kept] == new[kept]:
        kept += 1
    return "".join(_DELIMITERS[style] for style in [*reversed(old[kept:]), *new[kept:]])


def _inline(inline: Inline) -> str:
    match inline.kind:
        case "code":
            return code_span(inline.text)
        case "math":
            return escape_math(inline.text)
        case "link":
            return f"<{inline.url}>"
        case "break":
            return "\\\n"
        case "citation" | "label":
            return f"[{inline.source}]"
        case "mark":
            return UNSUPPORTED_MARK
    return escape_inline(inline.text)
