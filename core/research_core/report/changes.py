"""Write what changed between two reports as a tree, which the Markdown writer makes into changes.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from research_core.api.changes import Change, ChangeKind, Changes, LostSource, Quoted
from research_core.api.evidence import Claim
from research_core.document import is_file
from research_core.prose.scripts import HIRAGANA, PAIRED
from research_core.prose.sentences import STOPS
from research_core.report import tree
from research_core.report.publishing import address_of
from research_core.report.tree import Block, Inline, Report, plain
from research_core.report.writers import markdown
from research_core.text import one_line

HEADINGS: dict[ChangeKind, str] = {
    "changed": "Changed",
    "added": "Added",
    "removed": "Removed",
    "unchecked": "Unchecked",
}
_SPACE = Inline(text=" ")
_WORD = re.compile(rf"(?:[{PAIRED}{HIRAGANA}]|[^\s{PAIRED}{HIRAGANA}]+)\s*")
_MOST_WORDS, _LONGEST_GIST = 300, 80  # comparing takes the number of words squared
_WRAP = re.compile(r"\n(?=[a-z])")  # a line break inside a sentence
_DASHES, _HEADING = re.compile(r"\s*:?-+:?\s*"), re.compile("^#{1,6} ")


def write(changes: Changes, claims: Sequence[Claim] = ()) -> str:
    """`claims` are those of the new report, which know the header of a table's row."""
    columns = {it.id: it.columns for it in claims if it.id}
    return markdown.write(Report(sections=tree.in_sections(_blocks(changes, columns)))) + "\n"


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


def _blocks(changes: Changes, columns: Mapping[int, str | None]) -> Iterator[Block]:
    yield tree.heading(f"What changed since {changes.earlier_task}", 1)
    yield tree.paragraph(plain(summary(changes)))
    if len(changes.claims) < changes.counts.altered + changes.counts.unchecked:
        yield tree.paragraph(plain("Not all of them are listed, because the list did not fit."))
    for kind, heading in HEADINGS.items():
        if listed := [change for change in changes.claims if change.kind == kind]:
            yield tree.heading(heading)
            items = [
                Block(kind="item", children=list(_change(it, columns.get(it.claim or 0)))) for it in listed
            ]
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


def _change(change: Change, columns: str | None) -> Iterator[Block]:
    """What happened comes first, and the passages after it."""
    if gist := _gist(change.before, change.after):
        yield tree.paragraph(plain(gist, "strong"))
    if change.kind == "unchecked":
        yield tree.paragraph(plain(change.before))
    elif change.before:
        yield _labelled("Before:", change.before)
    if change.after and change.after == change.before:
        fate = "marked as unsupported" if change.is_unsupported else "which have passed the checks"
        yield _labelled("Now:", f"The same words, {fate}.")
    elif change.after:
        yield _labelled("Now, marked as unsupported:" if change.is_unsupported else "Now:", change.after)
    if columns:
        yield _labelled("Columns:", columns)
    if change.why:
        yield _labelled("Why:", change.why)
    yield from _passage("Passage before:", change.passage_before)
    yield from _passage(
        "Closest passage now:" if change.kind == "removed" else "Passage now:", change.passage_after
    )


def _gist(before: str, after: str) -> str:
    """Such as "40 → 45", if only a few words differ."""
    old, new = (_WORD.findall(text.rstrip(STOPS)) for text in (before, after))
    if not (old and new) or len(old) + len(new) > _MOST_WORDS:
        return ""
    matcher = SequenceMatcher(None, [it.strip() for it in old], [it.strip() for it in new], autojunk=False)
    pairs = [
        ("".join(old[old_start:old_end]).strip(), "".join(new[new_start:new_end]).strip())
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    ]
    gist = "; ".join(
        f"{gone} → {come}" if gone and come else f"Without “{gone}”" if gone else f"With “{come}”"
        for gone, come in pairs
    )
    return gist if len(gist) <= _LONGEST_GIST and len(pairs) <= 3 and matcher.ratio() >= 0.5 else ""


def _labelled(label: str, text: str) -> Block:
    return tree.paragraph(plain(label, "strong"), _SPACE, plain(text))


def _passage(label: str, passage: Quoted | None) -> Iterator[Block]:
    if passage:
        place = [_SPACE, plain(f"({passage.location})")] if passage.location else []
        yield tree.paragraph(plain(label, "strong"), _SPACE, *_named(passage), *place)
        yield Block(kind="quote", children=list(_laid_out(passage.text)))


def _laid_out(text: str) -> Iterator[Block]:
    """With its paragraphs, lists and tables. All within a line or a cell stays text."""
    lines = [it.strip() for it in _WRAP.sub(" ", text).splitlines()]
    for (width, is_item), group in groupby(lines, lambda it: (len(_cells(it)), it.startswith("- "))):
        if width:
            rows = [_cells(it) for it in group]
            has_header = len(rows) > 1 and all(_DASHES.fullmatch(it) for it in rows[1])
            rows = [rows[0], *rows[2:]] if has_header else [[""] * width, *rows]
            cells = ([Block(kind="cell", inlines=[plain(it)]) for it in row] for row in rows)
            yield Block(kind="table", children=[Block(kind="row", children=it) for it in cells])
        elif is_item:
            yield tree.bullets(tree.paragraph(plain(it[2:])) for it in group)
        else:
            yield from (tree.paragraph(plain(_HEADING.sub("", it))) for it in group if it)


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line)
    return [] if cells[0] or cells[-1] else [it.replace("\\|", "|") for it in cells[1:-1]]


def _named(source: Quoted | LostSource) -> list[Inline]:
    label, title = Inline(kind="label", source=source.source), one_line(source.title, 200)
    if is_file(source.url):
        return [label, _SPACE, plain(title or source.url)]
    named = [] if source.title == source.url or not title else [plain(title), Inline(text=" — ")]
    return [label, _SPACE, *named, address_of(source.url)]
