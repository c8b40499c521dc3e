"""A draft with some claims replaced or removed. It works on the tree, so nothing else can change."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import TypeVar

from research_core.prose.sentences import STOPS
from research_core.report import pruning, tree
from research_core.report.pruning import claims_in
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft, DraftLike
from research_core.report.reader.known_sources import KnownSources
from research_core.report.tree import Block, Inline, Report, Section
from research_core.report.writers import markdown

Node = TypeVar("Node", Block, Inline)

_ENDED = re.compile(rf"(?:[{STOPS}][\W\d_]*|\A)\Z")


class MendedDraft(DraftLike):
    """`replacements` are by the first draft's claim ids, and None removes one. The ids are given anew."""

    def __init__(self, first: DraftLike, replacements: Mapping[int, Draft | None]) -> None:
        self._first, self._replacements = first, replacements
        self._bare, gone = self._emptied()
        self.statements: list[DraftClaim] = []
        self.origins: dict[int, int] = {}
        """By each claim's id, the id of the first draft's claim that it is or replaces."""
        self._ids: dict[int, dict[int, int]] = {}
        cited, uncited = count(1), count(-1, -1)
        for old in first.statements:
            replacement, self._ids[old.id] = replacements.get(old.id), {}
            for claim in replacement.statements if replacement else [] if old.id in gone else [old]:
                new = self._ids[old.id][claim.id] = next(cited if claim.is_cited else uncited)
                context = claim.context or old.context
                self.statements.append(
                    replace(claim, id=new, columns=old.columns, context=context, namesake=old.namesake)
                )
                self.origins[new] = old.id

    def tree(self, unsupported: Collection[int | None] = ()) -> Report:
        failed = set(unsupported)
        marked = {self.origins[new] for new in failed if new} - self._replacements.keys()
        blocks = (it for at, it in enumerate(self._first.tree(marked).blocks()) if at not in self._bare)
        return Report(sections=tree.in_sections(filter(None, (self._mended(it, failed) for it in blocks))))

    def _emptied(self) -> tuple[set[int], set[int]]:
        """The positions of the headings and rules whose sections are now empty, and every removed claim."""
        gone = {old for old, replacement in self._replacements.items() if replacement is None}
        if not gone:
            return set(), gone
        blocks = list(self._first.tree().blocks())
        keep = {*(it.id for it in self._first.claims), *self._replacements} - gone
        bare = pruning.bare_headings(blocks, [pruning.is_left(block, gone) for block in blocks], keep)
        return bare, gone.union(*(claims_in(blocks[at]) for at in bare))

    def _mended(self, block: Block, unsupported: Collection[int | None]) -> Block | None:
        """None if nothing is left of it."""
        if block.kind == "row" and (old := next(claims_in(block), None)) in self._replacements:
            row = self._replacement(old, unsupported)
            cells = zip(block.children, row.children, strict=True) if row else ()
            return row and _with(row, children=[_with(new, align=cell.align) for cell, new in cells])
        if block.children:
            return pruning.with_children(block, [self._mended(it, unsupported) for it in block.children])
        inlines = pruning.closed_up(list(self._spliced(block.inlines, unsupported)))
        return _with(block, inlines=inlines) if inlines or not block.inlines else None

    def _spliced(self, inlines: list[Inline], unsupported: Collection[int | None]) -> Iterator[Inline | None]:
        for old, own in pruning.by_claim(inlines):
            if old is None:
                yield from own
            elif old not in self._replacements:
                yield from (_with(it, claim=self._ids[old][old]) if it.claim else it for it in own)
            elif paragraph := self._replacement(old, unsupported):
                yield from paragraph.inlines
            else:
                yield None

    def _replacement(self, old: int | None, unsupported: Collection[int | None]) -> Block | None:
        if not old or not (draft := self._replacements[old]):
            return None
        ids = self._ids[old]
        block = next(draft.tree({own for own, new in ids.items() if new in unsupported}).blocks())
        return _holder_in(block).renumbered(ids)


class ClaimTexts:
    """Each claim of a draft as Markdown, alone and in its paragraph or table.

    A claim's holder is the paragraph, heading or table row that it stands in.
    """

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
        (holder, parent), text = self._holders[claim], " ".join(text.split())
        if holder.kind == "heading":  # a model may give it with its hashes
            text = re.sub(r"^#{1,6} ", "", text)
        # It is read where it will stand, since a citation in a list item covers more than its sentence.
        width, frame = len(holder.children), "- " if parent.kind == "item" else ""
        if holder.kind == "row":
            frame = f"{'|a' * width}|\n{'|-' * width}|\n"
            if text.replace("\\|", "").removeprefix("|").removesuffix("|").count("|") != width - 1:
                return None
        draft = Draft(frame + text, sources, is_fragment=True)
        if holder.kind != "row" and _is_run_on(holder, claim, markdown.write(draft.tree())):
            draft = Draft(f"{frame}{text}.", sources, is_fragment=True)
        kinds = [_holder_in(block).kind for block in draft.tree().blocks()]
        is_list = not frame and any(block.children for block in draft.tree().blocks())
        fits = kinds == ["row" if holder.kind == "row" else "paragraph"] and not is_list
        return draft if draft.statements and fits else None

    def _visit(self, block: Block, parent: Block) -> None:
        if block.kind == "row" or block.inlines:
            self._holders |= dict.fromkeys(claims_in(block), (block, parent))
            return
        for child in block.children:
            self._visit(child, block)


def _holder_in(block: Block) -> Block:
    """A replacement's own block, without the table or list that it was read in."""
    if block.kind == "table":
        return block.children[-1]
    return block.children[0].children[0] if block.kind == "bullets" else block


def _is_run_on(holder: Block, claim: int, text: str) -> bool:
    """Whether the text lacks the full stop that kept the claim apart from the next sentence."""
    own = "".join(it.text for it in holder.inlines if it.claim == claim).rstrip()
    return own.endswith(".") and holder.inlines[-1].claim != claim and not _ENDED.search(text[-200:])


def _written(block: Block) -> str:
    return markdown.write(Report(sections=[Section(blocks=[block])]))


def _with(node: Node, **changes: object) -> Node:
    return node.model_copy(update=changes)
