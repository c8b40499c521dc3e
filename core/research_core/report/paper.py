"""A report as Word and PDF both show it, where nothing can be clicked open.

Each run of citations becomes a numbered note that names its sources. A summary of the checks goes under the
title, and the passages in an appendix under the same numbers. A writer needs only blocks and notes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from research_core.api.evidence import Claim, Source
from research_core.document import is_file
from research_core.report import tree
from research_core.report.labels import MEANINGS, is_inferred
from research_core.report.publication import Publication
from research_core.report.quoting import MOST_SOURCES_A_CLAIM, is_web_url, quoted
from research_core.report.tree import Block, Inline, Section
from research_core.text import clean, one_line

_LONGEST_TITLE, _LONGEST_LOCATION = 120, 100
_INFERRED = "Inferred: it follows from its sources, which do not state it."


class Note(Inline):
    """Stands in a line where the citations stood. A writer shows its number there, and its text below."""

    number: int
    lines: list[list[Inline]]
    """One for each source, and one for a verdict that needs a word. They hold only text and links."""
    sources: list[int] = []


class NoteNumber(Inline):
    """Text in the appendix that names a note, for a writer that can make it a cross-reference."""

    number: int


class Paper:
    """All text in it is untrusted, and may hold characters that `text.clean` removes."""

    def __init__(self, publication: Publication) -> None:
        self._evidence = evidence = publication.evidence
        self._claims = evidence.claims_by_id()
        self._sources = {source.id: source for source in evidence.sources}
        # Worked out once, however often a source or a claim is cited.
        self._names = {id: _name(source) for id, source in self._sources.items()}
        self._locations = {id: _locations(claim) for id, claim in self._claims.items()}
        self._reasons = {id: one_line(claim.reason, 500) for id, claim in self._claims.items()}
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
        if inlines == block.inlines and not block.children:
            return block
        return block.model_copy(update={"inlines": inlines, "children": [*map(self._block, block.children)]})

    def _line(self, inlines: Sequence[Inline]) -> Iterator[Inline]:
        has_words = any(it.text.strip(" ,;\n") for it in inlines)
        for (is_run, claim), group in groupby(_tightened(inlines), key=lambda it: (_is_noted(it), it.claim)):
            run = list(group)
            if not is_run:
                yield from run
                continue
            marks = [it for it in run if it.kind == "mark"][:1]
            cited = list(dict.fromkeys(it.source for it in run if it.source is not None))
            if cited and not has_words:
                # As in a table's column of sources, where a raised number would have nothing to follow.
                yield Inline(text=labels(cited), claim=claim)
            if lines := list(self._note(cited, claim or 0, is_marked=bool(marks))):
                self._count += 1
                self._numbers[claim].append(self._count)
                yield Note(kind="citation", claim=claim, number=self._count, lines=lines, sources=cited)
            yield from marks

    def _note(self, cited: list[int], claim: int, *, is_marked: bool) -> Iterator[list[Inline]]:
        for id in cited[:MOST_SOURCES_A_CLAIM]:
            yield self._origin(id, self._locations.get(claim, {}).get(id, ""))
        if others := cited[MOST_SOURCES_A_CLAIM:]:
            yield [Inline(text=f"Also {labels(others)}")]
        if is_marked:
            reason = self._reasons.get(claim) or MEANINGS["unsupported"]
            yield [Inline(text="Unsupported: ", styles=("strong",)), Inline(text=reason)]
        elif claim in self._claims and is_inferred(self._claims[claim]):
            yield [Inline(text=_INFERRED)]

    def _origin(self, id: int, location: str) -> list[Inline]:
        source = self._sources.get(id)
        if source is None:
            why = "This copy of the evidence does not list this source."
            return [Inline(text=f"[{id}] "), Inline(text=why)]
        facts = ", ".join(filter(None, [location, *_dates(source)]))
        return [Inline(text=f"[{id}] "), self._names[id], Inline(text=f" ({facts})")]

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
            verdict = Inline(text=f": {claim.verdict}{', inferred' * is_inferred(claim)}")
            yield Block(kind="heading", number=3, inlines=[*_place(self._numbers[id]), verdict])
            yield tree.paragraph(tree.plain(claim.text, "emphasis"))
            if claim.verdict != "supported" or is_inferred(claim):
                meaning = _INFERRED if is_inferred(claim) else MEANINGS[claim.verdict]
                yield tree.paragraph(tree.plain(claim.reason.strip() or meaning))
            for it in quoted(claim, self._sources):
                if it.id is not None:
                    yield tree.paragraph(*self._origin(it.id, one_line(it.location or "", _LONGEST_LOCATION)))
                if passage := it.passage or next((more.text for more in it.more), ""):
                    yield Block(kind="quote", children=[tree.paragraph(*_passage(passage, claim.focus))])


def labels(sources: Iterable[int | None]) -> str:
    """As the list of sources numbers them."""
    return "".join(f"[{id}]" for id in sources)


def _name(source: Source) -> Inline:
    name = one_line(source.title, _LONGEST_TITLE) or one_line(source.url, _LONGEST_TITLE)
    url = clean(source.url)
    return Inline(kind="link", text=name, url=url) if is_web_url(url) else Inline(text=name)


def _locations(claim: Claim) -> dict[int | None, str]:
    """`Claim.location_in` for each of its sources."""
    found = {it.source: it.location for it in reversed(claim.more_passages or [])}
    pairs = [*found.items(), (claim.passage_source, claim.location)]
    return {source: one_line(location or "", _LONGEST_LOCATION) for source, location in pairs}


def _place(numbers: Sequence[int]) -> Iterator[Inline]:
    yield Inline(text="Notes " if numbers[1:] else "Note " if numbers else "Not found in the text")
    for at, number in enumerate(numbers):
        if at:
            yield Inline(text=", ")
        yield NoteNumber(text=str(number), number=number)


def _is_noted(inline: Inline | None) -> bool:
    return inline is not None and inline.kind in ("citation", "mark")


def _tightened(inlines: Sequence[Inline]) -> Iterator[Inline]:
    """Without the space before a citation or a mark, since a note's number touches its word."""
    previous = ""
    for inline, following in zip(inlines, [*inlines[1:], None], strict=False):
        if inline.kind == "text":
            # Where the Markdown wrapped after a full-width stop, which holds its own space.
            text = inline.text.lstrip(" \n") if previous.endswith(tuple("。！？")) else inline.text
            text = text.rstrip() if _is_noted(following) else text
            if text != inline.text:
                inline = inline.model_copy(update={"text": text})
        elif _is_noted(inline) and previous[-1:].isdigit():
            yield Inline(text="\u00a0")  # or 120 with note 4 would read as a power
        if inline.text or inline.kind != "text":
            previous = inline.text
            yield inline


def _dates(source: Source) -> Iterator[str]:
    if source.published_at:
        yield f"dated {source.published_at}"
    yield f"{'read' if is_file(source.url) else 'fetched'} {source.fetched_at:%Y-%m-%d}"


def _passage(text: str, focus: str | None) -> Iterator[Inline]:
    text, focus = _without_blank_lines(text), _without_blank_lines(focus or "")
    before, found, after = text.partition(focus) if focus else (text, "", "")
    for piece in (Inline(text=before), Inline(text=found, styles=("strong",)), Inline(text=after)):
        for at, row in enumerate(piece.text.split("\n")):
            if at:
                yield Inline(kind="break")
            if row:
                yield piece.model_copy(update={"text": row})


def _without_blank_lines(text: str) -> str:
    return "\n".join(row for row in clean(text).split("\n") if row.strip())
