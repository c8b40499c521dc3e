"""Tidy what the removal of claims leaves behind."""

from collections.abc import Collection, Iterator, Sequence

from research_core.report.tree import Block, Inline

_LISTS = ("bullets", "numbers")
_BODY = 7  # as a level, below that of every heading


def claims_in(block: Block) -> Iterator[int]:
    yield from (inline.claim for inline in block.inlines if inline.claim)
    for child in block.children:
        yield from claims_in(child)


def by_claim(inlines: Sequence[Inline]) -> Iterator[tuple[int | None, Sequence[Inline]]]:
    """Each claim with all from its first inline to its last, and each inline between claims."""
    ends = {inline.claim: at for at, inline in enumerate(inlines)}
    at = 0
    while at < len(inlines):
        claim = inlines[at].claim
        end = (at if claim is None else ends[claim]) + 1
        yield claim, inlines[at:end]
        at = end


def is_left(block: Block, gone: Collection[int]) -> bool:
    """Whether anything of a block outlasts these claims."""
    if block.kind == "row":
        return not any(claim in gone for claim in claims_in(block))
    if block.children:
        children = block.children[1:] if block.kind == "table" else block.children
        return not children or any(is_left(child, gone) for child in children)
    parts = [it for claim, own in by_claim(block.inlines) for it in ([None] if claim in gone else own)]
    return not block.inlines or bool(closed_up(parts))


def with_children(block: Block, children: Sequence[Block | None]) -> Block | None:
    """`children` has what is left of each. A table goes with its last row."""
    left = list(filter(None, children))
    if block.kind in _LISTS:
        # The items below one that was removed move up, or they would hang from an empty bullet.
        left = [
            it for old, new in zip(block.children, children, strict=True) if new for it in _items(old, new)
        ]
    least = 2 if block.kind == "table" and len(children) > 1 else 1
    return block.model_copy(update={"children": left}) if len(left) >= least else None


def _items(old: Block, new: Block) -> list[Block]:
    is_hanging = old.children[0].kind not in _LISTS and all(it.kind in _LISTS for it in new.children)
    return [item for below in new.children for item in below.children] if is_hanging else [new]


def closed_up(parts: Sequence[Inline | None]) -> list[Inline]:
    """A line in which None stands for each removed claim. One space or break stays where it stood."""
    kept: list[Inline] = []
    gap: list[Inline] = []
    has_hole = False
    for part in parts:
        if part is None:
            has_hole = True
        elif part.kind == "break" or (part.kind == "text" and part.text.isspace()):
            gap.append(part)
        else:
            if has_hole:
                gap = ([it for it in gap if it.kind == "break"] or gap)[:1] if kept else []
            kept += [*gap, part]
            gap, has_hole = [], False
    is_emptied = not all(parts) and not any(it.claim or any(map(str.isalnum, it.text)) for it in kept)
    return [] if is_emptied else kept


def bare_headings(before: Sequence[Block], after: Sequence[bool], keep: Collection[int]) -> set[int]:
    """The positions of the headings that had something under them and now have not, and of their rules.

    `after` says whether each block is left. A heading that holds one of the claims to `keep` stays.
    """
    bare: set[int] = set()
    # By level, whether anything stood, and still stands, between here and the next heading of that level.
    had, has = [False] * _BODY, [False] * _BODY
    rules: list[int] = []
    for at in reversed(range(len(before))):
        block, left = before[at], after[at]
        if block.kind == "rule":
            rules.append(at)
            continue
        level = (block.number or 1) if block.kind == "heading" else _BODY
        is_title = (at, level) == (0, 1)
        is_bare = level < _BODY and had[level] and not has[level] and not is_title
        if is_bare and not any(claim in keep for claim in claims_in(block)):
            bare |= {at, *rules}
        for outer in range(_BODY):
            had[outer] = outer < level
            # A heading that was removed as a claim no longer ends the section above it.
            if left and (outer >= level or at not in bare):
                has[outer] = outer < level
        if level < _BODY or left:
            rules = []
    return bare
