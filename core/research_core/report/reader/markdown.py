"""The one parser of Markdown. It finds the blocks; the caller says how to read the text inside them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from research_core.api.evidence import UNSUPPORTED_MARK
from research_core.report.reader import math, tables
from research_core.report.reader.emphasis import as_meant
from research_core.report.tree import Alignment, Block, BlockKind, Inline, Style
from research_core.text import clean

T = TypeVar("T")

STYLES: dict[str, Style] = {"em": "emphasis", "strong": "strong", "s": "strike"}
"""By the tag of markdown-it's token."""

_PARENTS: dict[str, BlockKind] = {
    "blockquote": "quote",
    "bullet_list": "bullets",
    "ordered_list": "numbers",
    "list_item": "item",
}
_ALIGNMENTS: dict[object, Alignment] = {
    "text-align:left": "left",
    "text-align:center": "center",
    "text-align:right": "right",
}
_PUBLISHED_CITATION = re.compile(rf"\[([0-9]{{1,6}})\](?!\()|{re.escape(UNSUPPORTED_MARK)}")


@dataclass(eq=False)
class Node(Generic[T]):
    """A block while it is being read. Its fields are those of `Block`, but a row has no cells yet."""

    kind: BlockKind
    lines: list[T] = field(default_factory=list)
    """One for a paragraph or a heading, one a cell for a row."""
    children: list["Node[T]"] = field(default_factory=list)
    number: int | None = None
    text: str = ""
    language: str = ""
    alignments: Sequence[Alignment | None] = ()

    def walk(self) -> Iterator["Node[T]"]:
        yield self
        for child in self.children:
            yield from child.walk()


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # the caller decides what stays a link, and keeps just the text of the others

    def normalizeLink(self, url: str) -> str:
        return url


def _forget_numbered_definitions(state: StateCore) -> None:
    """With "[2]: url" in force, "[1][2]" would be read as one link."""
    references = state.env.get("references", {})
    state.env["references"] = {
        label: target for label, target in references.items() if not label.lstrip("^").isdigit()
    }


def _published_citation(state: StateInline, silent: bool) -> bool:
    """A rule of the parser's, so that an escaped bracket or one in code is no citation."""
    match = _PUBLISHED_CITATION.match(state.src, state.pos, state.posMax)
    if match is None or state.env["is_draft"]:
        return False
    if not silent:
        state.push("citation", "", 0).meta["source"] = int(match[1]) if match[1] else None
    state.pos = match.end()
    return True


_PARSER = _Parser("commonmark").enable(["table", "strikethrough"]).disable("html_block")
_PARSER.core.ruler.after("block", "numbered_definitions", _forget_numbered_definitions)
_PARSER.core.ruler.after("block", "long_rows", tables.keep_long_rows)
_PARSER.block.ruler.before("fence", "math", math.block_rule, {"alt": ["paragraph"]})
_PARSER.inline.ruler.before("escape", "math", math.inline_rule)
_PARSER.inline.ruler.at("emphasis", as_meant(emphasis.tokenize))
_PARSER.inline.ruler.at("strikethrough", as_meant(strikethrough.tokenize))
_PARSER.inline.ruler.before("link", "citation", _published_citation)


def parse(markdown: str, read_line: Callable[[Sequence[Token]], T], *, is_draft: bool) -> list[Node[T]]:
    """A paragraph or heading whose line is false, because nothing was left of it, is dropped."""
    tokens = _PARSER.parse(clean(markdown), {"is_draft": is_draft})
    lines = {id(token): read_line(token.children or []) for token in tokens if token.type == "inline"}
    for token in tokens:
        token.children = None  # emphasis nests without limit, which the syntax tree cannot take
    return list(_nodes(SyntaxTreeNode(tokens), lambda parent: lines[id(parent.children[0].token)]))


def _nodes(parent: SyntaxTreeNode, line_of: Callable[[SyntaxTreeNode], T]) -> Iterator[Node[T]]:
    for node in parent.children:
        if node.type in ("paragraph", "heading"):
            if line := line_of(node):
                level = int(node.tag[1]) if node.type == "heading" else None
                yield Node("heading" if level else "paragraph", [line], number=level)
        elif node.type in ("fence", "code_block"):
            language = re.split(r"[^\w+#.-]", node.info.strip())[0]
            yield Node("code", text=node.content.removesuffix("\n"), language=language)
        elif node.type == "math_block":
            yield Node("math", text=node.content)
        elif node.type == "hr":
            yield Node("rule")
        elif node.type == "table":
            rows = [row.children for part in node.children for row in part.children]
            alignments = [_ALIGNMENTS.get(cell.attrs.get("style")) for cell in rows[0]]
            children = [Node("row", list(map(line_of, cells)), alignments=alignments) for cells in rows]
            yield Node("table", children=children)
        elif children := list(_nodes(node, line_of)):
            start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
            yield Node(_PARENTS[node.type], children=children, number=start)


def to_blocks(nodes: Iterable[Node[T]], inlines_of: Callable[[list[T]], list[list[Inline]]]) -> list[Block]:
    """`inlines_of` is given the lines of each paragraph, heading and row, in the order of the text."""
    blocks = []
    for node in nodes:
        lines = inlines_of(node.lines) if node.lines else [[]]
        if node.kind == "row":
            cells = zip(lines, node.alignments, strict=True)
            children = [Block(kind="cell", inlines=line, align=align) for line, align in cells]
            blocks.append(Block(kind="row", children=children))
            continue
        block = Block(
            kind=node.kind,
            inlines=lines[0],
            children=to_blocks(node.children, inlines_of),
            number=node.number,
            text=node.text,
            language=node.language,
        )
        blocks.append(block)
    return blocks
