"""Make report.md and evidence.json from a checked draft."""

import re
from collections.abc import Sequence
from hashlib import sha256
from urllib.parse import quote

from research_core.api.evidence import SOURCES_HEADING, Claim, Evidence, Source
from research_core.document import is_file
from research_core.report import tree
from research_core.report.reader.draft import DraftLike
from research_core.report.tree import Block, Inline, Report, Section
from research_core.report.writers import markdown
from research_core.text import clean, one_line

_LOST = {"gone": "gone for good, as found on", "unreachable": "could not be read again since"}


def publish(
    draft: DraftLike, claims: Sequence[Claim], sources: Sequence[Source], *, notices: Sequence[Block] = ()
) -> tuple[str, Evidence]:
    """`claims` has a verdict for each of the draft's, and for any uncited statement that failed, in order.

    `notices` go between the text and the sources.
    """
    body = draft.tree(unsupported={claim.id for claim in claims if claim.verdict == "unsupported"})
    ids = {claim.id: position for position, claim in enumerate(claims, 1)}
    claims = [claim.model_copy(update={"id": ids[claim.id]}) for claim in claims]
    sections = tree.in_sections([*(_merged(block.with_claims(ids.get)) for block in body.blocks()), *notices])
    if listed := sorted(sources, key=lambda source: source.id):
        sections.append(list_of_sources(listed, claims))
    text = markdown.write(Report(sections=sections)) + "\n"
    report = Report(sections=sections, sha256=sha256(text.encode()).hexdigest())
    # A heading or a row that needs a source counts too, though it is no sentence.
    uncited = sum(not it.is_cited and (it.is_prose or it.id in ids) for it in draft.statements)
    return text, Evidence(sources=listed, claims=list(claims), uncited=uncited, tree=report)


def list_of_sources(sources: Sequence[Source], claims: Sequence[Claim]) -> Section:
    """The evidence lists every page that was read, and the report only those that it cites."""
    cited = {source for claim in claims for source in claim.sources}
    cited_here = any(it.id in cited for it in sources)
    entries = tree.bullets(_entry(it, claims) for it in sources if it.id in cited or not cited_here)
    return Section(heading=tree.heading(SOURCES_HEADING), blocks=[entries], lists_sources=True)


def _merged(block: Block) -> Block:
    """Join neighbouring text of one style and claim, as that of statements that got no verdict now is."""
    inlines: list[Inline] = []
    for inline in block.inlines:
        last = inlines[-1] if inlines else None
        if (
            last
            and inline.kind == "text"
            and (last.kind, last.styles, last.claim) == ("text", inline.styles, inline.claim)
        ):
            inline = inline.model_copy(update={"text": inlines.pop().text + inline.text})
        inlines.append(inline)
    children = [_merged(child) for child in block.children]
    return block.model_copy(update={"inlines": inlines, "children": children})


def _entry(source: Source, claims: Sequence[Claim]) -> Block:
    label = Inline(kind="label", source=source.id)
    facts = [f"dated {source.published_at}" if source.published_at else "", _locations(source.id, claims)]
    facts.append(f"{_LOST[source.lost]} {source.lost_since}" if source.lost else "")
    after = [Inline(text=f" ({'; '.join(filter(None, facts))})")] if any(facts) else []
    if is_file(source.url):
        return tree.paragraph(label, Inline(text=f" {one_line(source.title, 200)}"), *after)
    title = "" if source.title == source.url else one_line(source.title, 200)
    return tree.paragraph(
        label, Inline(text=f" {title} — " if title else " "), address_of(source.url), *after
    )


def address_of(url: str) -> Inline:
    """A link if it is on the web, and otherwise text."""
    if not re.match("https?://", url, re.IGNORECASE):
        return tree.plain(url)
    safe = re.sub(r"[\s<>\"`\\\[\]|]", lambda match: quote(match[0]), clean(url))
    return Inline(kind="link", text=safe, url=safe)


def _locations(source: int, claims: Sequence[Claim]) -> str:
    """The pages, sheets or slides that the report's claims rest on."""
    found = {claim.location_in(source) or "" for claim in claims if claim.verdict != "unsupported"} - {""}

    def in_order(location: str) -> list[str]:
        return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", location)]

    return one_line(", ".join(sorted(found, key=in_order)), 1000)
