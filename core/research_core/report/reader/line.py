"""A draft's paragraph, heading or cell while it is being read: plain text, with all else at offsets.

Offsets let a citation be moved to the sentence that it belongs to. `inlines` then gives the tree's form.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from research_core.prose.scripts import is_unspaced
from research_core.prose.sentences import Span
from research_core.report.reader import math
from research_core.report.reader.markdown import Node
from research_core.report.tree import Inline, InlineKind, Style


@dataclass
class Cite:
    """A citation of a source, or of a URL that is none."""

    at: int
    source: int | None
    url: str = ""
    form: Literal["marker", "link", "url"] = "marker"
    label_length: int = 0
    claim: int | None = None


@dataclass
class Line:
    text: str = ""
    literals: list[Span] = field(default_factory=list)
    """Code and math, in which nothing is a citation or ends a sentence."""
    math_starts: set[int] = field(default_factory=set)
    styles: list[tuple[int, Style, bool]] = field(default_factory=list)
    """Offset, style, and whether it opens."""
    cites: list[Cite] = field(default_factory=list)
    hard_breaks: set[int] = field(default_factory=set)
    claims: list[tuple[int, int, int]] = field(default_factory=list)
    """Start, end and id, in order."""
    mark_offsets: dict[int, int] = field(default_factory=dict)
    """By claim, where its mark goes if it is unsupported."""

    def __bool__(self) -> bool:
        return bool(self.text or self.cites)

    def masked(self) -> str:
        """The text with its literals blanked out."""
        chars = list(self.text)
        for start, end in self.literals:
            chars[start:end] = "0" * (end - start)
        return "".join(chars)

    def truncate(self, length: int) -> None:
        """Drop the text from `length` on, which must hold no citation."""
        self.text = self.text[:length]
        self.literals = [span for span in self.literals if span[0] < length]

    def words(self, start: int, end: int) -> str:
        """A stretch as a claim's text."""
        parts = []
        first, last = (bisect_left(self.literals, (offset, 0)) for offset in (start, end))
        for opens, closes in self.literals[first:last]:
            if opens in self.math_starts:
                parts += [self.text[start:opens], math.as_words(self.text[opens:closes])]
                start = closes
        return " ".join("".join([*parts, self.text[start:end]]).split())

    def inlines(self, unsupported: Collection[int | None]) -> list[Inline]:
        brackets: dict[int, list[Inline]] = defaultdict(list)
        for cite in {(cite.at, cite.source): cite for cite in self.cites if cite.source}.values():
            brackets[cite.at].append(Inline(kind="citation", source=cite.source, claim=cite.claim))
        for claim, at in self.mark_offsets.items():
            if claim in unsupported:
                brackets[at].append(Inline(kind="mark", claim=claim))
        breaks = {at for at in self.hard_breaks if self.text.startswith("\n", at)}
        edges = {0, len(self.text), *brackets, *breaks, *(at + 1 for at in breaks)}
        edges |= {at for span in (*self.literals, *self.claims) for at in span[:2]}
        edges |= {min(at, len(self.text)) for at, _, _ in self.styles}
        offsets = sorted(edges)
        found: list[Inline] = []
        styles = zip(pairwise([*offsets, len(self.text)]), self._styles_at(offsets), strict=True)
        for (start, end), (around, after) in styles:
            found += self._spaced(brackets.get(start, []), start, around)
            if start in breaks:
                found.append(Inline(kind="break", styles=after))
            elif start < end:
                text, claim_id = self.text[start:end], self._claim_at(start)
                found.append(Inline(kind=self._kind_at(start), text=text, styles=after, claim=claim_id))
        return found

    def _styles_at(self, offsets: list[int]) -> Iterator[tuple[tuple[Style, ...], tuple[Style, ...]]]:
        """At each offset, the styles of a citation there, which is outside any that begin or end, and those
        of the text that follows."""
        changes = defaultdict(list)
        for at, style, opens in self.styles:
            changes[at].append((style, opens))
        depths: dict[Style, int] = {}
        for at in offsets:
            around = dict(depths)
            for style, opens in changes.get(at, ()):
                depths[style] = depths.get(style, 0) + (1 if opens else -1)
                if depths[style] <= 0:
                    del depths[style]
                    around.pop(style, None)
            yield tuple(around), tuple(depths)

    def _spaced(self, brackets: list[Inline], at: int, styles: tuple[Style, ...]) -> Iterator[Inline]:
        for position, bracket in enumerate(brackets):
            space = Inline(text=" ", styles=styles, claim=bracket.claim)
            if bracket.kind == "mark" or (position == 0 and at and not _is_tight(self.text[at - 1])):
                yield space
            yield bracket.model_copy(update={"styles": styles})
        if brackets and at == 0 and self.text[:1].isalnum():
            yield space

    def _kind_at(self, at: int) -> InlineKind:
        before = bisect_right(self.literals, at, key=lambda span: span[0])
        if not before or self.literals[before - 1][1] <= at:
            return "text"
        return "math" if self.literals[before - 1][0] in self.math_starts else "code"

    def _claim_at(self, at: int) -> int | None:
        before = bisect_right(self.claims, at, key=lambda claim: claim[0])
        return self.claims[before - 1][2] if before and at < self.claims[before - 1][1] else None


def is_cited(node: Node[Line]) -> bool:
    return any(line.cites for part in node.walk() for line in part.lines)


def _is_tight(char: str) -> bool:
    return char in " \n(（。！？，、」』）" or is_unspaced(char)
