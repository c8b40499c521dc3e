"""A report as Word and PDF both show it, where nothing can be clicked open.

Each run of citations becomes a numbered note that names its sources. A summary of the checks goes under the
title, and the passages in an appendix under the same numbers. A writer needs only blocks and notes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from research_core.api.evidence import Claim, Source
from research_core.document import is_file
from research_core.report import tree
from research_core.report.labels import MEANINGS
from research_core.report.publication import Publication
from research_core.report.quoting import MOST_SOURCES_A_CLAIM, is_web_url, quoted
from research_core.report.tree import Block, Inline, Section
from research_core.text import clean, one_line

_LONGEST_TITLE = 120


class Note(Inline):
    """Stands in a line where the citations stood. A writer shows its number there, and its text below."""

    number: int
    lines: list[list[Inline]]
    """One for each source, and one for a verdict that needs a word. They hold only text and links."""


class Paper:
    """All text in it is untrusted, and may hold characters that `text.clean` removes."""

    def __init__(self, publication: Publication) -> None:
        self._evidence = evidence = publication.evidence
        self._claims = evidence.claims_by_id()
        self._sources = {source.id: source for source in evidence.sources}
        self._numbers: dict[int | None, list[int]] = defaultdict(list)
        self._count = 0

        self.locale = publication.locale
        self.doubted = {id for id, claim in self._claims.items() if claim.verdict == "unsupported"}
        """The claims whose text is to be highlighted. A `mark` follows each, and says so in words."""
        self.sections = [self._section(section) for section in publication.tree.sections]
        first = self.sections[0].heading if self.sections else None
        question = one_line(publication.title, 500)
        self.title = tree.heading(question, 1)
        """The report's own, or else the question. It is in no section."""
        if first and first.number == 1:
            self.title, self.sections[0] = first, self.sections[0].model_copy(update={"heading": None})
        asked = [question] if question and question != self.title.prose().strip() else []
        self.preamble = [tree.paragraph(tree.plain(it)) for it in [*asked, *self._summary()]]
        """For small print under the title."""
        self.appendix = list(self._appendix()) if publication.with_passages and self._claims else []
        """Starts on a new page. In a passage, the text that the verdict rests on is `strong`."""

    def _section(self, section: Section) -> Section:
        heading = section.heading and self._block(section.heading)
        blocks = [self._block(block) for block in section.blocks]
        return section.model_copy(update={"heading": heading, "blocks": blocks})

    def _block(self, block: Block) -> Block:
        inlines = list(self._line(block.inlines))
        return block.model_copy(update={"inlines": inlines, "children": [*map(self._block, block.children)]})

    def _line(self, inlines: Sequence[Inline]) -> Iterator[Inline]:
        for (is_run, claim), group in groupby(_tightened(inlines), key=lambda it: (_is_noted(it), it.claim)):
            run = list(group)
            if not is_run:
                yield from run
                continue
            marks = [it for it in run if it.kind == "mark"][:1]
            cited = dict.fromkeys(it.source for it in run if it.source is not None)
            if lines := self._note(list(cited), self._claims.get(claim or 0), is_marked=bool(marks)):
                self._count += 1
                self._numbers[claim].append(self._count)
                yield Note(kind="citation", claim=claim, number=self._count, lines=lines)
            yield from marks

    def _note(self, cited: list[int], claim: Claim | None, *, is_marked: bool) -> list[list[Inline]]:
        lines = [
            self._origin(id, claim.location_in(id) if claim else None) for id in cited[:MOST_SOURCES_A_CLAIM]
        ]
        if claim and is_marked:
            reason = one_line(claim.reason, 500) or MEANINGS["unsupported"]
            lines.append([Inline(text="Unsupported: ", styles=("strong",)), Inline(text=reason)])
        elif claim and _is_inferred(claim):
            lines.append([Inline(text="Inferred: it follows from its sources, which do not state it.")])
        return lines

    def _origin(self, id: int, location: str | None) -> list[Inline]:
        source = self._sources.get(id)
        if source is None:
            return [Inline(text=f"[{id}] This copy of the evidence does not list this source.")]
        name = tree.plain(one_line(source.title or source.url, _LONGEST_TITLE))
        if is_web_url(url := clean(source.url)):
            name = Inline(kind="link", text=name.text, url=url)
        facts = [one_line(location or "", 100), *_dates(source)]
        return [Inline(text=f"[{id}] "), name, Inline(text=f" ({', '.join(filter(None, facts))})")]

    def _summary(self) -> Iterator[str]:
        counts = self._evidence.counts()
        inferred = f" ({counts.inferred} inferred)" if counts.inferred else ""
        parts = {
            f"supported by their sources{inferred}": counts.supported,
            "matched by rules and not judged": counts.matched,
            "unsupported and marked so": counts.unsupported,
        }
        if counts.total:
            verdicts = ", ".join(f"{count} {what}" for what, count in parts.items() if count)
            yield f"Checks of the claims in this report: {verdicts}."
        if self._evidence.trimmed:
            yield "This copy of the evidence was trimmed to fit, and may lack passages and claims."

    def _appendix(self) -> Iterator[Block]:
        yield tree.heading("Appendix: the passages")
        for id, claim in self._claims.items():
            numbers = ", ".join(map(str, self._numbers[id]))
            place = f"Note{'s' * (',' in numbers)} {numbers}" if numbers else "Not found in the text"
            yield tree.heading(f"{place}: {claim.verdict}{', inferred' * _is_inferred(claim)}", 3)
            yield tree.paragraph(tree.plain(claim.text, "emphasis"))
            if claim.verdict != "supported" or _is_inferred(claim):
                yield tree.paragraph(tree.plain(claim.reason or MEANINGS[claim.verdict]))
            for it in quoted(claim, self._sources):
                if it.id is not None:
                    yield tree.paragraph(*self._origin(it.id, it.location))
                if passage := it.passage or next((more.text for more in it.more), ""):
                    yield Block(kind="quote", children=[tree.paragraph(*_passage(passage, claim.focus))])


def _is_noted(inline: Inline) -> bool:
    return inline.kind in ("citation", "mark")


def _is_inferred(claim: Claim) -> bool:
    return claim.verdict == "supported" and claim.basis == "inferred"


def _tightened(inlines: Sequence[Inline]) -> Iterator[Inline]:
    """Without the space before a citation or a mark, since a note's number touches its word."""
    for inline, following in zip(inlines, [*inlines[1:], None], strict=False):
        if inline.kind == "text" and following and _is_noted(following):
            inline = inline.model_copy(update={"text": inline.text.rstrip()})
        if inline.text or inline.kind != "text":
            yield inline


def _dates(source: Source) -> Iterator[str]:
    if source.published_at:
        yield f"dated {source.published_at}"
    yield f"{'read' if is_file(source.url) else 'fetched'} {source.fetched_at:%Y-%m-%d}"


def _passage(text: str, focus: str | None) -> Iterator[Inline]:
    before, found, after = text.partition(focus) if focus else (text, "", "")
    for piece in (Inline(text=before), Inline(text=found, styles=("strong",)), Inline(text=after)):
        for at, row in enumerate(piece.text.replace("\n\n", "\n").split("\n")):
            if at:
                yield Inline(kind="break")
            if row:
                yield piece.model_copy(update={"text": row})
