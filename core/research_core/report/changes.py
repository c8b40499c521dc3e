"""Write what changed between two reports as a tree, which the Markdown writer makes into changes.md."""

from collections.abc import Iterator

from research_core.api.changes import Change, ChangeKind, Changes, LostSource, Quoted
from research_core.document import is_file
from research_core.report import tree
from research_core.report.publishing import address_of
from research_core.report.tree import Block, Inline, Report, plain
from research_core.report.writers import markdown

HEADINGS: dict[ChangeKind, str] = {
    "changed": "Changed",
    "added": "Added",
    "removed": "Removed",
    "unchecked": "Unchecked",
}
_SPACE = Inline(text=" ")


def write(changes: Changes) -> str:
    return markdown.write(Report(sections=tree.in_sections(_blocks(changes)))) + "\n"


def summary(changes: Changes) -> str:
    """A few sentences, for the top of a list of changes and for a task's message."""
    counts = changes.counts.in_words()
    parts = [f"Claims: {counts}." if counts else "No claim has changed."]
    if changes.is_refresh:
        parts.append(f"Sources: {changes.sources_read} read again, {changes.new_sources} new.")
    if changes.failed_searches:
        parts.append(f"Searches that could not be repeated: {len(changes.failed_searches)}.")
    return " ".join(parts)


def state_of(source: LostSource) -> str:
    match source.state:
        case "gone":
            return f"gone for good, as found on {source.since}"
        case "unreachable":
            return f"could not be read on {source.since}" + ("" if source.is_news else " or since")
    return "left out by the task's rules"


def _blocks(changes: Changes) -> Iterator[Block]:
    yield tree.heading(f"What changed since {changes.earlier_task}", 1)
    yield tree.paragraph(plain(summary(changes)))
    if len(changes.claims) < changes.counts.altered + changes.counts.unchecked:
        yield tree.paragraph(plain("Not all of them are listed, because the list did not fit."))
    for kind, heading in HEADINGS.items():
        if listed := [change for change in changes.claims if change.kind == kind]:
            yield tree.heading(heading)
            items = [Block(kind="item", children=list(_change(change))) for change in listed]
            yield Block(kind="numbers", number=1, children=items)
    if changes.sources:
        yield tree.heading("Sources that were not read")
        yield tree.bullets(
            tree.paragraph(*_named(it), Inline(text=": "), plain(f"{state_of(it)}. {it.why}"))
            for it in changes.sources
        )
    if changes.failed_searches:
        yield tree.heading("Searches that could not be repeated")
        yield tree.bullets(tree.paragraph(plain(query)) for query in changes.failed_searches)


def _change(change: Change) -> Iterator[Block]:
    if change.kind == "unchecked":
        yield tree.paragraph(plain(change.before))
    elif change.before:
        yield _labelled("Before:", change.before)
        yield from _passage(change.passage_before)
    if change.after:
        yield _labelled("Now, marked as unsupported:" if change.is_unsupported else "Now:", change.after)
    elif change.passage_after:
        yield _labelled("Now:", "The claim is removed. Its source comes closest in this passage.")
    yield from _passage(change.passage_after)
    if change.why:
        yield _labelled("Why:", change.why)


def _labelled(label: str, text: str) -> Block:
    return tree.paragraph(plain(label, "strong"), _SPACE, plain(text))


def _passage(passage: Quoted | None) -> Iterator[Block]:
    if passage:
        place = [_SPACE, plain(f"({passage.location})")] if passage.location else []
        lines = [tree.paragraph(plain(passage.text)), tree.paragraph(*_named(passage), *place)]
        yield Block(kind="quote", children=lines)


def _named(source: Quoted | LostSource) -> list[Inline]:
    title = [] if source.title == source.url else [_SPACE, plain(source.title)]
    address = [] if is_file(source.url) else [Inline(text=" — " if title else " "), address_of(source.url)]
    return [Inline(kind="label", source=source.source), *title, *address]
