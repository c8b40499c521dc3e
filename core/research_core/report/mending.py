"""A draft with some claims replaced or removed. It works on the tree, so nothing else can change."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import TypeVar

from research_core.report import tree
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft, DraftLike
from research_core.report.reader.inline import KnownSources
from research_core.report.tree import Block, Inline, Report, Section
from research_core.report.writers import markdown

Node = TypeVar("Node", Block, Inline)


class MendedDraft:
    """`replacements` are by the first draft's claim ids, and None removes one. The ids are given anew."""

    def __init__(self, first: DraftLike, replacements: Mapping[int, Draft | None]) -> None:
        self._first, self._replacements = first, replacements
        self.statements: list[DraftClaim] = []
        self.uncited = first.uncited + sum(it.uncited for it in replacements.values() if it)
        self.origins: dict[int, int] = {}
        """By each claim's id, the id of the first draft's claim that it is or replaces."""
        self._ids: dict[int, dict[int, int]] = {}
        cited, uncited = count(1), count(-1, -1)
        for old in first.statements:
            replacement, self._ids[old.id] = replacements.get(old.id), {}
            for claim in replacement.statements if replacement else [] if old.id in replacements else [old]:
                new = self._ids[old.id][claim.id] = next(cited if claim.is_cited else uncited)
                context = claim.context or old.context
                self.statements.append(replace(claim, id=new, columns=old.columns, context=context))
                self.origins[new] = old.id
            self.uncited -= (
                old.id in replacements and not old.is_cited and not old.columns and self.uncited > 0
            )
        self.claims = [it for it in self.statements if it.is_cited]

    def tree(self, unsupported: Collection[int | None] = ()) -> Report:
        marked = {self.origins[new] for new in unsupported if new} - self._replacements.keys()
        blocks = (self._mended(block, unsupported) for block in self._first.tree(marked).blocks())
        return Report(sections=tree.in_sections(filter(None, blocks)))

    def _mended(self, block: Block, unsupported: Collection[int | None]) -> Block | None:
        """None if nothing is left of it."""
        if block.kind == "row" and (old := next(_claims_in(block), None)) in self._replacements:
            row = self._replacement(old, unsupported)
            cells = zip(block.children, row.children, strict=True) if row else ()
            return row and _with(row, children=[_with(new, align=cell.align) for cell, new in cells])
        if block.children:
            children = list(filter(None, (self._mended(child, unsupported) for child in block.children)))
            least = 2 if block.kind == "table" and len(block.children) > 1 else 1
            return _with(block, children=children) if len(children) >= least else None
        inlines = list(self._spliced(block.inlines, unsupported))
        is_emptied = block.inlines and not any(it.text.strip() or it.source for it in inlines)
        return None if is_emptied and block.kind != "cell" else _with(block, inlines=inlines)

    def _spliced(self, inlines: list[Inline], unsupported: Collection[int | None]) -> Iterator[Inline]:
        ends = {inline.claim: at for at, inline in enumerate(inlines)}
        at = 0
        while at < len(inlines):
            old = inlines[at].claim
            if old is None or old not in self._replacements:
                yield _with(inlines[at], claim=self._ids[old][old]) if old else inlines[at]
                at += 1
                continue
            paragraph, at = self._replacement(old, unsupported), ends[old] + 1
            if paragraph:
                yield from paragraph.inlines
            elif at < len(inlines) and inlines[at].kind == "text":  # one space is enough
                inlines = [
                    *inlines[:at],
                    _with(inlines[at], text=inlines[at].text.lstrip()),
                    *inlines[at + 1 :],
                ]

    def _replacement(self, old: int | None, unsupported: Collection[int | None]) -> Block | None:
        if not old or not (draft := self._replacements[old]):
            return None
        ids = self._ids[old]
        block = next(draft.tree({own for own, new in ids.items() if new in unsupported}).blocks())
        return _renumbered(block.children[1] if block.kind == "table" else block, ids)


class ClaimTexts:
    """Each claim of a draft as Markdown, alone and in its paragraph or table."""

    def __init__(self, draft: DraftLike) -> None:
        self._holders: dict[int, tuple[Block, Block]] = {}
        for block in draft.tree().blocks():
            self._visit(block, block)

    def of(self, claim: int) -> str:
        holder, parent = self._holders[claim]
        if holder.kind == "row":
            return _written(_with(parent, children=[parent.children[0], holder])).rpartition("\n")[2]
        own = [at for at, inline in enumerate(holder.inlines) if inline.claim == claim]
        return _written(tree.paragraph(*holder.inlines[own[0] : own[-1] + 1]))

    def around(self, claim: int) -> str:
        holder, parent = self._holders[claim]
        return _written(
            _with(parent, children=[parent.children[0], holder]) if holder.kind == "row" else holder
        )

    def replacement(self, claim: int, text: str, sources: KnownSources) -> Draft | None:
        """None unless the text has the claim's shape, a paragraph or a row as wide."""
        holder, text = self._holders[claim][0], " ".join(text.split())
        width = len(holder.children)
        header = f"{'|a' * width}|\n{'|-' * width}|\n" if holder.kind == "row" else ""
        draft = Draft(header + text, sources, is_fragment=True)
        kinds = [block.kind for block in draft.tree().blocks()]
        is_as_wide = not header or text.replace("\\|", "").strip("|").count("|") == width - 1
        return (
            draft
            if draft.statements and is_as_wide and kinds == ["table" if header else "paragraph"]
            else None
        )

    def _visit(self, block: Block, parent: Block) -> None:
        if block.kind == "row" or block.inlines:
            self._holders |= dict.fromkeys(_claims_in(block), (block, parent))
            return
        for child in block.children:
            self._visit(child, block)


def _claims_in(block: Block) -> Iterator[int]:
    yield from (inline.claim for inline in block.inlines if inline.claim)
    for child in block.children:
        yield from _claims_in(child)


def _renumbered(block: Block, ids: Mapping[int, int]) -> Block:
    inlines = [_with(it, claim=ids[it.claim]) if it.claim else it for it in block.inlines]
    return _with(block, inlines=inlines, children=[_renumbered(child, ids) for child in block.children])


def _written(block: Block) -> str:
    return markdown.write(Report(sections=[Section(blocks=[block])]))


def _with(node: Node, **changes: object) -> Node:
    return node.model_copy(update=changes)
