"""A published report as a draft again. It is not read anew, so each claim stays the one that was checked."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Self

from research_core.api.evidence import Claim
from research_core.prose.sentences import CLOSERS, STOPS
from research_core.report import pruning, tree
from research_core.report.publication import Publication
from research_core.report.reader.claims import LONGEST_CONTEXT, DraftClaim
from research_core.report.reader.draft import DraftLike
from research_core.report.revising.statements import with_statements, words_of
from research_core.report.tree import Block, Inline, Report, Section


class PublishedDraft(DraftLike):
    """A cited claim keeps its id. As in any draft, one that cites nothing has an id below 0."""

    def __init__(self, sections: Sequence[Section], statements: Mapping[int, DraftClaim]) -> None:
        self.sections, self._by_id = list(sections), statements
        blocks = Report(sections=self.sections).blocks()
        self.placed = dict.fromkeys(
            it for block in blocks for it in pruning.claims_in(block) if it in statements
        )
        """The statements that the text has. A claim of release 0.1.0 may not have been found in it."""
        self.statements = [statements[it] for it in {**self.placed, **statements}]

    @classmethod
    def of(cls, publication: Publication) -> tuple[Self, dict[int, Claim]]:
        """With the evidence's claims, by their ids in the draft."""
        published = publication.evidence.claims_by_id()
        ids = {old: old if claim.sources else -old for old, claim in published.items()}
        claims = {ids[old]: it.model_copy(update={"id": ids[old]}) for old, it in published.items()}
        fresh = count(-max(ids, default=0) - 1, -1)
        body = Report(sections=[it for it in publication.tree.sections if not it.lists_sources])
        blocks = [with_statements(block.renumbered(ids), fresh) for block in body.blocks()]
        return cls(tree.in_sections(blocks), _statements(blocks, claims)), claims

    def tree(self, unsupported: Collection[int | None] = ()) -> Report:
        return Report(sections=self._edited(lambda holder: _marked(holder, unsupported)))

    def citing(self, sources: Mapping[int, tuple[int, ...]]) -> Self:
        """With other sources for some of its claims, by their ids."""
        changed = {it: replace(self._by_id[it], sources=own) for it, own in sources.items()}
        return type(self)(self._edited(lambda it: _cited(it, sources)), {**self._by_id, **changed})

    def adding(self, where: int | Block, blocks: Sequence[Block], statements: Sequence[DraftClaim]) -> Self:
        """With more blocks at the end of a section, or under a new heading. Their ids go on from its own."""
        fresh = count(max(map(abs, self._by_id), default=0) + 1)
        held = {it for block in blocks for it in pruning.claims_in(block)}
        ids = {it.id: next(fresh) for it in statements if it.id in held}
        added, sections = [block.renumbered(ids) for block in blocks], list(self.sections)
        if isinstance(where, int):
            sections[where] = sections[where].model_copy(update={"blocks": _joined(sections[where], added)})
        else:
            sections.append(Section(heading=where, blocks=added))
        new = {ids[it.id]: replace(it, id=ids[it.id]) for it in statements if it.id in ids}
        return type(self)(sections, {**self._by_id, **new})

    def _edited(self, edit: Callable[[Block], Block]) -> list[Section]:
        def visit(block: Block) -> Block:
            if block.kind == "row" or block.inlines:
                return edit(block)
            return block.model_copy(update={"children": [visit(child) for child in block.children]})

        return tree.in_sections(map(visit, Report(sections=self.sections).blocks()))


def _joined(section: Section, added: Sequence[Block]) -> list[Block]:
    """A list or a table goes on with its own kind, and the rule that closes the section stays last."""
    blocks = list(section.blocks)
    rule = [blocks.pop()] if blocks and blocks[-1].kind == "rule" else []
    for block in added:
        if blocks and _opening(block) and _opening(block) == _opening(blocks[-1]):
            more = block.children[1:] if block.kind == "table" else block.children
            blocks[-1] = blocks[-1].model_copy(update={"children": [*blocks[-1].children, *more]})
        else:
            blocks.append(block)
    return [*blocks, *rule]


def _opening(block: Block) -> list[str]:
    """A list's kind, or a table's header."""
    if block.kind == "table":
        return ["table", *(cell.prose() for cell in block.children[0].children)]
    return [block.kind] if block.kind in ("bullets", "numbers") else []


def _holders(blocks: Sequence[Block], columns: str | None = None) -> Iterator[tuple[Block, str | None]]:
    """Each paragraph, heading and row, the last with its table's header."""
    for block in blocks:
        if block.kind == "table":
            header = " | ".join(" ".join(cell.prose().split()) for cell in block.children[0].children)
            yield from _holders(block.children[1:], header)
        elif block.kind == "row" or block.inlines:
            yield block, columns
        else:
            yield from _holders(block.children)


def _statements(blocks: Sequence[Block], claims: Mapping[int, Claim]) -> dict[int, DraftClaim]:
    found = {id: DraftClaim(id, it.text, tuple(it.sources), (), it.columns) for id, it in claims.items()}
    seen, heading = Counter[str](), ""
    for holder, columns in _holders(blocks):
        before = "" if columns else heading
        for id in dict.fromkeys(pruning.claims_in(holder)):
            statement = found.get(id) or DraftClaim(id, words_of(holder, id), (), (), columns)
            text = statement.text
            is_prose = holder.kind == "paragraph" and not text.endswith((":", "："))
            found[id] = replace(
                statement, context=before[-LONGEST_CONTEXT:], is_prose=is_prose, namesake=seen[text]
            )
            seen[text] += 1
            before = text
        heading = holder.prose() if holder.kind == "heading" and holder.number != 1 else ""
    return found


def _each_line(holder: Block, edit: Callable[[list[Inline]], list[Inline]]) -> Block:
    children = [_each_line(child, edit) for child in holder.children]
    return holder.model_copy(update={"inlines": edit(holder.inlines), "children": children})


def _without(inlines: Sequence[Inline], is_dropped: Callable[[Inline], bool]) -> list[Inline]:
    """The space before a dropped citation or mark goes with it, unless another citation follows."""
    kept: list[Inline] = []
    for at, inline in enumerate(inlines):
        if not is_dropped(inline):
            kept.append(inline)
        elif (
            kept
            and kept[-1].kind == "text"
            and not any(it.kind == "citation" for it in inlines[at + 1 : at + 2])
        ):
            last = kept.pop()
            kept += [last.model_copy(update={"text": text})] if (text := last.text.rstrip(" ")) else []
    return kept


def _marked(holder: Block, unsupported: Collection[int | None]) -> Block:
    """A mark that was published stays where it stood."""

    def is_lifted(inline: Inline) -> bool:
        return inline.kind == "mark" and inline.claim is not None and inline.claim not in unsupported

    holder = _each_line(holder, lambda line: _without(line, is_lifted))
    marked = {it.claim for it in holder.all_inlines() if it.kind == "mark"}
    for claim in dict.fromkeys(pruning.claims_in(holder)):
        if claim in unsupported and claim not in marked:
            line = next((it for it in reversed(holder.children) if it.inlines), holder)
            line.inlines[:] = _with_mark(line.inlines, claim)  # the line is this function's own copy
    return holder


def _with_mark(inlines: list[Inline], claim: int) -> list[Inline]:
    """At the claim's end, before its full stop."""
    end = max(at for at, inline in enumerate(inlines) if inline.claim == claim)
    last = inlines[end]
    words = last.text.rstrip(STOPS + CLOSERS) if last.kind == "text" else last.text
    stop = last.text[len(words) :].lstrip(CLOSERS)
    head = last.model_copy(update={"text": last.text.removesuffix(stop)})
    parts = [head, Inline(text=" ", claim=claim), Inline(kind="mark", claim=claim)]
    parts.append(Inline(text=stop, styles=last.styles, claim=claim))
    styled = [it.model_copy(update={"styles": last.styles}) for it in parts if it.text or it.kind != "text"]
    return [*inlines[:end], *styled, *inlines[end + 1 :]]


def _cited(holder: Block, sources: Mapping[int, tuple[int, ...]]) -> Block:
    """A claim's new sources take the place of its last citation."""
    citations = [it for it in holder.all_inlines() if it.kind == "citation" and it.claim in sources]
    last, had = {it.claim: it for it in citations}, {(it.claim, it.source) for it in citations}

    def with_new(inline: Inline) -> list[Inline]:
        if inline is not last.get(inline.claim):
            return [inline]
        new = (source for source in sources[inline.claim or 0] if (inline.claim, source) not in had)
        return [inline, *(inline.model_copy(update={"source": source}) for source in new)]

    def is_withdrawn(inline: Inline) -> bool:
        own = sources.get(inline.claim or 0)
        return inline.kind == "citation" and own is not None and inline.source not in own

    return _each_line(
        holder, lambda line: _without([new for it in line for new in with_new(it)], is_withdrawn)
    )
