"""The report as a tree of blocks. Writing it anew from the tree lets only known syntax through."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.tree import SyntaxTreeNode

from research_core.text import clean
from research_runner.evidence import inline
from research_runner.evidence.escaping import fence_for
from research_runner.evidence.line import Line

_WRAPPER = re.compile(r"(`{3,}|~{3,}) ?(markdown|md|text|)", re.IGNORECASE)
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


@dataclass(eq=False)
class Block:
    kind: str
    """markdown-it's name for it, such as paragraph, heading, bullet_list, list_item, table or tr."""
    lines: list[Line] = field(default_factory=list)
    """One for a paragraph or a heading, one a cell for a row."""
    children: list["Block"] = field(default_factory=list)
    number: int = 0
    """A heading's level, or a list's first number."""
    literal: str = ""
    """Finished Markdown: a code block, a rule, or the line under a table's header."""

    def walk(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def cited(self) -> bool:
        return any(line.cites for block in self.walk() for line in block.lines)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # no link survives, so reading them all leaves just the text of an unsafe one

    def normalizeLink(self, url: str) -> str:
        return url


def _forget_numbered_definitions(state: StateCore) -> None:
    """With "[2]: url" in force, "[1][2]" would be read as one link."""
    references = state.env.get("references", {})
    state.env["references"] = {
        label: target for label, target in references.items() if not label.lstrip("^").isdigit()
    }


_PARSER = _Parser("commonmark").enable(["table", "strikethrough"]).disable("html_block")
_PARSER.core.ruler.after("block", "numbered_definitions", _forget_numbered_definitions)


def read(markdown: str, sources: inline.Sources) -> list[Block]:
    tokens = _PARSER.parse(_unwrap(clean(markdown).lstrip("\ufeff")))
    lines = {id(token): inline.read(token.children, sources) for token in tokens if token.children}
    for token in tokens:
        token.children = None  # emphasis nests without limit, which the tree cannot take
    return _blocks(SyntaxTreeNode(tokens), lines)


def _unwrap(markdown: str) -> str:
    """Take off a fence around the whole report, and the line of chat before or after it."""
    rows = markdown.strip().split("\n")
    fences = [at for at, row in enumerate(rows) if row.startswith(("```", "~~~"))]
    opening = _WRAPPER.fullmatch(rows[fences[0]].strip()) if fences else None
    if opening is None:
        return markdown
    first, last = fences[0], fences[-1] if len(fences) % 2 == 0 or opening[1] != "```" else len(rows)
    last = last if last > first else len(rows)
    outside = [row for row in rows[:first] + rows[last + 1 :] if row.strip()]
    inside = rows[first + 1 : last]
    if opening[2].lower() in ("markdown", "md"):
        wrapped = len(outside) <= 2 and not any(re.search(r"^#|\[\d", row) for row in outside)
    else:  # a report may also begin and end with code blocks of its own
        wrapped = not outside and (len(fences) <= 2 or "".join(inside[:2]).startswith("#"))
    return "\n".join(inside) if wrapped else markdown


def _blocks(parent: SyntaxTreeNode, lines: Mapping[int, Line]) -> list[Block]:
    blocks = []
    for node in parent.children:
        if node.type in ("paragraph", "heading"):
            line = lines.get(id(node.children[0].token), Line())
            if line.text or line.cites:
                level = int(node.tag[1]) if node.type == "heading" else 0
                blocks.append(Block(node.type, [line], number=level))
        elif node.type in ("fence", "code_block"):
            fence, language = fence_for(node.content, 3), re.split(r"[^\w+#.-]", node.info.strip())[0]
            code = node.content.removesuffix("\n")
            blocks.append(Block("fence", literal=f"{fence}{language}\n{code}\n{fence}"))
        elif node.type == "hr":
            blocks.append(Block("hr", literal="***"))
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            cells = [[lines.get(id(cell.children[0].token), Line()) for cell in row.children] for row in rows]
            rule = " | ".join(
                _ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0].children
            )
            blocks.append(Block("table", children=[Block("tr", row) for row in cells], literal=f"| {rule} |"))
        elif children := _blocks(node, lines):
            blocks.append(Block(node.type, children=children, number=int(node.attrs.get("start", 1))))
    return blocks


def write(blocks: Sequence[Block], flags: Mapping[int, Sequence[int]], *, in_item: bool = False) -> str:
    """Markdown for the blocks. `flags` has the offsets of unsupported marks, by the `id` of their Line."""
    parts: list[str] = []
    previous, alternate = "", False
    for block in blocks:
        # Two lists in a row stay two only if their bullets differ.
        alternate = block.kind == previous and not alternate
        if text := _write(block, flags, alternate):
            tight = in_item and previous == "paragraph" and block.kind.endswith("_list") and block.number == 1
            parts += ["\n" if tight else "\n\n", text]
            previous = block.kind
    return "".join(parts[1:])


def _write(block: Block, flags: Mapping[int, Sequence[int]], alternate: bool) -> str:
    lines = [line.markdown(flags.get(id(line), ())) for line in block.lines]
    if block.kind == "paragraph":
        return lines[0]
    if block.kind == "heading":
        return "#" * block.number + " " + re.sub("#$", r"\\#", lines[0].replace("\n", " "))
    if block.kind == "tr":
        # Text has its pipes escaped already; those in code still need it.
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in lines) + " |"
    if block.kind == "table":
        header, *rows = (_write(row, flags, False) for row in block.children)
        return "\n".join([header, block.literal, *rows])
    if block.kind == "blockquote":
        return _indent(write(block.children, flags), "> ", "> ")
    if block.kind.endswith("_list"):
        items = []
        for number, item in enumerate(block.children, min(block.number, 10**8)):
            bullet = f"{number}{'.)'[alternate]} " if block.kind == "ordered_list" else f"{'-+'[alternate]} "
            items.append(_indent(write(item.children, flags, in_item=True), bullet, " " * len(bullet)))
        return "\n".join(filter(None, items))
    return block.literal


def _indent(text: str, first: str, rest: str) -> str:
    rows = enumerate(text.split("\n") if text else [])
    return "\n".join((rest if at else first) + row if row else rest.rstrip() for at, row in rows)
