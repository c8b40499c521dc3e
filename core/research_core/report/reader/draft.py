"""Read a model's report: tidy it, and find its claims."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property, partial

from research_core.report import tree
from research_core.report.reader import inline, markdown
from research_core.report.reader.bibliography import without_sources
from research_core.report.reader.chatter import without_greeting, without_sign_off
from research_core.report.reader.claims import ClaimFinder, DraftClaim
from research_core.report.reader.known_sources import KnownSources
from research_core.report.tree import Report
from research_core.text import clean

_WRAPPER = re.compile(r"(`{3,}|~{3,}) ?(markdown|md|text|)", re.IGNORECASE)


class DraftLike(ABC):
    """A report before it is published: as a model wrote it, as mended, or as taken up again by a refresh."""

    statements: list[DraftClaim]
    """All that it says, in order."""

    @cached_property
    def claims(self) -> list[DraftClaim]:
        """The statements that cite something."""
        return [it for it in self.statements if it.is_cited]

    @property
    def uncited(self) -> int:
        return sum(it.is_prose and not it.is_cited for it in self.statements)

    @abstractmethod
    def tree(self, unsupported: Collection[int | None] = ()) -> Report:
        """With a mark after each claim whose id is in `unsupported`."""


class Draft(DraftLike):
    """With `[n]` citations, and without links, images, HTML, chatter or a list of sources."""

    def __init__(self, text: str, sources: KnownSources, *, is_fragment: bool = False) -> None:
        """A fragment is a piece of a report's middle, where no greeting or list of sources can be."""
        text = _unwrap(clean(text).lstrip("\ufeff"))
        nodes = markdown.parse(text, partial(inline.read, sources=sources), is_draft=True)
        if not is_fragment:
            # A model may sign off before its list of sources, or after it.
            nodes = without_sign_off(
                without_sources(without_sign_off(without_greeting(nodes)), sources.titles)
            )
        self._nodes = nodes
        finder = ClaimFinder()
        finder.visit(self._nodes)
        self.statements = finder.statements

    def tree(self, unsupported: Collection[int | None] = ()) -> Report:
        blocks = markdown.to_blocks(self._nodes, lambda lines: [line.inlines(unsupported) for line in lines])
        return Report(sections=tree.in_sections(blocks))


def _unwrap(text: str) -> str:
    """Take off a fence around the whole report, and the line of chat before or after it."""
    rows = text.strip().split("\n")
    fences = [at for at, row in enumerate(rows) if row.startswith(("```", "~~~"))]
    opening = _WRAPPER.fullmatch(rows[fences[0]].strip()) if fences else None
    if opening is None:
        return text
    first, last = fences[0], fences[-1] if len(fences) % 2 == 0 or opening[1] != "```" else len(rows)
    last = last if last > first else len(rows)
    outside = [row for row in rows[:first] + rows[last + 1 :] if row.strip()]
    inside = rows[first + 1 : last]
    if opening[2].lower() in ("markdown", "md"):
        is_the_report = len(outside) <= 2 or any(re.search(r"\[\d", row) for row in inside)
        wrapped = is_the_report and not any(re.search(r"^#|\[\d", row) for row in outside)
    else:  # a report may also begin and end with code blocks of its own
        wrapped = not outside and (len(fences) <= 2 or "".join(inside[:2]).startswith("#"))
    return "\n".join(inside) if wrapped else text
