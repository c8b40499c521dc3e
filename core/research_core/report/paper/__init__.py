"""A report as Word and PDF both show it, where nothing can be clicked open.

Each run of citations becomes a numbered note that names its sources. A summary of the checks goes under the
title, and the passages in an appendix under the same numbers. Tables are fitted to the page before the notes
are numbered, so the numbers are in reading order, and the same in both formats.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from research_core.api.evidence import Evidence
from research_core.prose.locales import ENGLISH, Locale
from research_core.report import tree
from research_core.report.paper import tables
from research_core.report.paper.appendix import appendix
from research_core.report.paper.notes import Notes, SourceLine, labels
from research_core.report.publication import Publication
from research_core.report.tree import Block, Inline, Section
from research_core.text import one_line

_LONGEST_TITLE, _LONGEST_QUESTION = 200, 10_000  # characters
_HIGHEST_START = 999_999_999  # of a list, as in Markdown
_ENDS_A_SENTENCE = re.compile(r" [a-z]{2,20}[.!?:]\s*\Z")


class Paper:
    """Its headings have the levels 1 to 6, each list has a first number, and each table is a `Table`.

    All text in it is untrusted, and may hold characters that `text.clean` removes.
    """

    def __init__(self, publication: Publication) -> None:
        evidence, sections = publication.evidence, list(publication.tree.sections)
        self._notes = Notes(evidence)
        self.locale = publication.locale
        self.doubted = {id for id, claim in self._notes.claims.items() if claim.verdict == "unsupported"}
        """The claims whose text is to be highlighted. A `mark` follows each, and says so in words."""

        title = tree.heading(one_line(publication.title, _LONGEST_TITLE))
        if sections and (first := sections[0].heading) and first.number == 1:
            title, sections[0] = first, sections[0].model_copy(update={"heading": None})
        self.title = tree.paragraph(*self._line(title.inlines))
        """The report's own, or else the start of the question. It is in no section."""
        question = one_line(publication.title, _LONGEST_QUESTION)
        asked = [question] if question and question != self.title.prose().strip() else []
        self.preamble = [tree.paragraph(tree.plain(it)) for it in [*asked, *_summary(evidence)]]
        """For small print under the title."""

        own = [it.heading for it in sections if it.heading and not it.lists_sources]
        self._top_level = min((it.number or 1 for it in own), default=1)
        self.sections = [self._section(section) for section in sections]
        self.appendix = list(appendix(self._notes)) if publication.with_passages else []
        """Starts on a new page. In a passage, the text that the verdict rests on is `strong`."""

    def locale_of(self, block: Block, around: Locale) -> Locale:
        """Text that does not tell its language, such as names and numbers, goes with what is around it."""
        prose = block.prose()
        if not any(map(str.isalpha, prose)) or (around == self.locale == ENGLISH and prose.isascii()):
            return around
        own = self.locale.of_own_text(prose)
        is_only_names = own.script == "LATIN" and not own.tag and not _ENDS_A_SENTENCE.search(prose)
        return around if is_only_names else own

    def _section(self, section: Section) -> Section:
        heading, blocks = section.heading, section.blocks
        if heading:
            level = 1 if section.lists_sources else self._level(heading)
            heading = Block(kind="heading", number=level, inlines=list(self._line(heading.inlines)))
        blocks = self._blocks(_entries(blocks) if section.lists_sources else blocks)
        return section.model_copy(update={"heading": heading, "blocks": blocks})

    def _level(self, heading: Block) -> int:
        return min(max((heading.number or 1) - self._top_level + 1, 1), 6)

    def _blocks(self, blocks: Iterable[Block], depth: int = 0) -> list[Block]:
        fitted = (part for it in blocks for part in (tables.fit(it, depth) if it.kind == "table" else [it]))
        return [self._block(it, depth) for it in fitted]

    def _block(self, block: Block, depth: int) -> Block:
        start = 1 if block.number is None else min(max(block.number, 0), _HIGHEST_START)
        changes = {
            "number": self._level(block) if block.kind == "heading" else start,
            "inlines": list(self._line(block.inlines)),
            "children": self._blocks(block.children, depth + (block.kind in ("item", "quote"))),
        }
        return block.model_copy(update=changes)

    def _line(self, inlines: Sequence[Inline]) -> Iterator[Inline]:
        has_words = any(it.text.strip(" ,;\n") for it in inlines)
        marked: set[int | None] = set()
        spaced = _spaced_for_notes(inlines, self.locale)
        for (is_noted, claim), group in groupby(spaced, key=lambda it: (_is_noted(it), it.claim)):
            run = list(group)
            if not is_noted:
                # A claim's highlight ends at its mark, before the full stop.
                yield from (it.model_copy(update={"claim": None}) if claim in marked else it for it in run)
                continue
            marks = [it for it in run if it.kind == "mark"][:1]
            cited = list(dict.fromkeys(it.source for it in run if it.source is not None))
            if cited and not has_words:
                # As in a table's column of sources, where a raised number would have nothing to follow.
                yield Inline(text=labels(cited), claim=claim)
            if note := self._notes.add(cited, claim, is_marked=bool(marks)):
                yield note
            marked.update(it.claim for it in marks)
            yield from marks


def _summary(evidence: Evidence) -> Iterator[str]:
    counts = evidence.counts()
    inferred = f" ({counts.inferred} inferred)" if counts.inferred else ""
    parts = {
        f"supported by their sources{inferred}": counts.supported,
        "matched by rules and not judged": counts.matched,
        "unsupported and marked so": counts.unsupported,
    }
    if counts.total:
        verdicts = ", ".join(f"{count} {what}" for what, count in parts.items() if count)
        yield f"Checks of the claims in this report: {verdicts}."
    if evidence.trimmed:
        yield "This copy of the evidence was trimmed to fit, and may lack passages and claims."


def _entries(blocks: Iterable[Block]) -> Iterator[Block]:
    """The list of sources without its bullets, since each entry starts with its source's number."""
    for block in blocks:
        for entry in block.children if block.kind == "bullets" else [block]:
            match list(entry.all_inlines()):
                case [Inline(kind="label") as label, Inline(kind="text") as first, *rest]:
                    title_dash_address = first.text.lstrip().rpartition(" — ")
                    words = [first.model_copy(update={"text": it}) for it in (" ", *title_dash_address)]
                    yield SourceLine(inlines=[label, *words, *rest])
                case _:
                    yield entry


def _is_noted(inline: Inline | None) -> bool:
    return inline is not None and inline.kind in ("citation", "mark")


def _spaced_for_notes(inlines: Sequence[Inline], locale: Locale) -> Iterator[Inline]:
    """A note's number touches its word, but not a digit: 120 with note 4 would read as a power."""
    # From right to left, the note that follows 45% stands beside the 4.
    signs = "%٪$€£₪" if locale.direction == "rtl" else ""
    previous = ""
    for inline, following in zip(inlines, [*inlines[1:], None], strict=False):
        if inline.kind == "text":
            # Where the Markdown wrapped after a full-width stop, which holds its own space.
            text = inline.text.lstrip(" \n") if previous.endswith(tuple("。！？")) else inline.text
            text = text.rstrip() if _is_noted(following) else text
            if text != inline.text:
                inline = inline.model_copy(update={"text": text})
        elif _is_noted(inline) and previous.rstrip(signs)[-1:].isdigit():
            yield Inline(text="\u00a0")
        if inline.text or inline.kind != "text":
            previous = inline.text
            yield inline
