"""A parsed page: its blocks of text, and what it says about itself."""

from dataclasses import dataclass, field
from typing import Literal

from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.metadata import Metadata

BlockKind = Literal["text", "heading", "item", "row", "code"]


@dataclass(slots=True, eq=False)
class Block:
    kind: BlockKind
    text: str
    """It may hold the placeholders of `marks.py`."""
    element: Element
    marker: str = ""
    """The Markdown that goes before the text."""
    linked: int = 0
    """Characters inside links."""
    links: tuple[str, ...] = ()
    time: str = ""
    """The first machine-readable date in it."""

    @property
    def is_links(self) -> bool:
        return self.linked > len(self.text) / 2

    @property
    def prose(self) -> int:
        """Characters outside links."""
        return max(0, len(self.text) - self.linked)


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)
    metadata: Metadata = field(default_factory=Metadata)
    truncated: bool = False
