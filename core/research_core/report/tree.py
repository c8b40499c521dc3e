"""The report as a tree: sections hold blocks, blocks hold inlines, and an inline names its claim by id.

The runner reads a draft into this tree once, and publishes it in evidence.json. Every format is written
from it, so text is never parsed again and only the syntax named here can reach a reader.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import not_
from typing import Literal

from pydantic import Field

from research_core.api.base import Model
from research_core.text import clean

Style = Literal["emphasis", "strong", "strike"]
Alignment = Literal["left", "center", "right"]
InlineKind = Literal["text", "code", "math", "link", "break", "citation", "mark", "label"]
BlockKind = Literal[
    "paragraph",
    "heading",
    "code",
    "math",
    "rule",
    "quote",
    "bullets",
    "numbers",
    "item",
    "table",
    "row",
    "cell",
]


class Inline(Model):
    """A stretch of a line. A `mark` says that its claim is unsupported; a `label` numbers a listed source."""

    kind: InlineKind = Field(default="text", exclude_if=lambda kind: kind == "text")
    text: str = Field(default="", exclude_if=not_)
    """Plain text. For math, the TeX with its delimiters."""
    styles: tuple[Style, ...] = Field(default=(), exclude_if=not_)
    """Outermost first."""
    url: str | None = None
    """A link's target."""
    source: int | None = None
    """The source that a citation or a label names."""
    claim: int | None = None
    """The id of the claim that this is a part of."""


class Block(Model):
    """A paragraph, heading or cell with its inlines, code or math with its text, or a parent of blocks."""

    kind: BlockKind
    inlines: list[Inline] = Field(default=[], exclude_if=not_)
    children: list["Block"] = Field(default=[], exclude_if=not_)
    """A table's first row is its header."""
    number: int | None = None
    """A heading's level, or the first number of a list."""
    text: str = Field(default="", exclude_if=not_)
    language: str = Field(default="", exclude_if=not_)
    align: Alignment | None = None

    def all_inlines(self) -> Iterator[Inline]:
        yield from self.inlines
        for child in self.children:
            yield from child.all_inlines()

    def with_claims(self, new_id: Callable[[int | None], int | None]) -> "Block":
        """A copy in which each inline, its children's too, belongs to the claim `new_id(inline.claim)`."""
        inlines = [it.model_copy(update={"claim": new_id(it.claim)}) for it in self.inlines]
        children = [child.with_claims(new_id) for child in self.children]
        return self.model_copy(update={"inlines": inlines, "children": children})

    def renumbered(self, ids: Mapping[int, int]) -> "Block":
        """With new claim ids. Text whose id is not among them belongs to no claim any more."""
        return self.with_claims(lambda old: ids.get(old or 0))

    def prose(self) -> str:
        """Its words and its children's, without code, math or addresses."""
        own = "".join(it.text if it.kind == "text" else " " for it in self.inlines)
        return " ".join(filter(None, [own, *(child.prose() for child in self.children)]))


class Section(Model):
    """A heading and what follows it up to the next. Text before the first heading is a section too."""

    heading: Block | None = None
    blocks: list[Block] = []
    lists_sources: bool = Field(default=False, exclude_if=not_)


class Report(Model):
    """The whole report, its list of sources included."""

    sections: list[Section] = []
    sha256: str | None = None
    """The hash of the report.md that was written from this tree."""

    def blocks(self) -> Iterator[Block]:
        for section in self.sections:
            yield from filter(None, [section.heading, *section.blocks])


def in_sections(blocks: Iterable[Block]) -> list[Section]:
    sections: list[Section] = []
    for block in blocks:
        if block.kind == "heading":
            sections.append(Section(heading=block))
        elif sections:
            sections[-1].blocks.append(block)
        else:
            sections.append(Section(blocks=[block]))
    return sections


def plain(text: str, *styles: Style) -> Inline:
    """Any text, on one line."""
    return Inline(text=" ".join(clean(text).split()), styles=styles)


def paragraph(*inlines: Inline) -> Block:
    return Block(kind="paragraph", inlines=list(inlines))


def heading(text: str, level: int = 2) -> Block:
    return Block(kind="heading", number=level, inlines=[plain(text)])


def bullets(items: Iterable[Block]) -> Block:
    return Block(kind="bullets", children=[Block(kind="item", children=[item]) for item in items])
