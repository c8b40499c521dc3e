"""A paragraph, heading or cell as plain text with marks at offsets, and its way back to Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from research_core.api.evidence import UNSUPPORTED_MARK
from research_runner.evidence.escaping import code_span, escape_inline, escape_start
from research_runner.evidence.sentences import Span
from research_runner.evidence.words import is_unspaced


@dataclass(frozen=True)
class Cite:
    """A citation of a source, or of a URL that is none."""

    at: int
    source: int | None
    url: str = ""
    form: Literal["marker", "link", "url"] = "marker"
    label_length: int = 0


@dataclass
class Line:
    text: str = ""
    code: list[Span] = field(default_factory=list)
    styles: list[tuple[int, str, bool]] = field(default_factory=list)
    """Offset, emphasis delimiter, and whether it opens."""
    cites: list[Cite] = field(default_factory=list)
    hard_breaks: set[int] = field(default_factory=set)

    def masked(self) -> str:
        """The text with code blanked out, so that a dot in code ends no sentence."""
        chars = list(self.text)
        for start, end in self.code:
            chars[start:end] = "0" * (end - start)
        return "".join(chars)

    def markdown(self, flags: Iterable[int] = ()) -> str:
        """The line with `[n]` citations, and the unsupported mark at each offset in `flags`."""
        # At one offset: emphasis closes, then citations, then the mark, then emphasis opens.
        marks = [(at, 3 if opens else 0, delimiter) for at, delimiter, opens in self.styles]
        marks += dict.fromkeys((cite.at, 1, f"[{cite.source}]") for cite in self.cites if cite.source)
        marks += [(at, 2, f" {UNSUPPORTED_MARK}") for at in flags]
        marks += [(at, 4, "\\") for at in self.hard_breaks if self.text.startswith("\n", at)]
        marks += [(at, 5, "") for span in self.code for at in span]
        code_starts = {start for start, _ in self.code}
        parts: list[str] = []
        done, bracket = 0, False
        for at, rank, mark in [*sorted(marks, key=lambda mark: mark[:2]), (len(self.text), 5, "")]:
            if piece := self.text[done:at]:
                piece = code_span(piece) if done in code_starts else escape_inline(piece)
                # "[1](" would start a link, and "[1]:" at the start of a line a definition.
                joins = piece[0] == "(" or (piece[0] == ":" and done == 0)
                if bracket and done == 0 and piece[0].isalnum():
                    piece = " " + piece
                parts.append("\\" + piece if bracket and joins else piece)
                done, bracket = at, False
            if rank == 1 and not bracket and at and not _is_tight(self.text[at - 1]):
                mark = " " + mark
            parts.append(mark)
            bracket = rank in (1, 2) or (bracket and not mark)
        return "\n".join(escape_start(row.strip()) for row in "".join(parts).split("\n") if row.strip())


def _is_tight(char: str) -> bool:
    return char in " \n(（。！？，、」』）" or is_unspaced(char)
