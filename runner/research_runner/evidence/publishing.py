"""Write report.md and evidence.json."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import quote

from research_core.api.evidence import SOURCES_HEADING, Claim, Evidence, Source
from research_core.text import clean, one_line
from research_runner.evidence import blocks
from research_runner.evidence.draft import Draft
from research_runner.evidence.escaping import escape


def publish(
    draft: Draft, claims: Sequence[Claim], sources: Sequence[Source], *, notes: str = ""
) -> tuple[str, Evidence]:
    """The final report and its evidence. `claims` has a verdict for each of the draft's, in order."""
    flags: dict[int, list[int]] = defaultdict(list)
    for found, claim in zip(draft.claims, claims, strict=True):
        if claim.verdict == "unsupported":
            flags[id(found.line)].append(found.mark_at)
    listed = sorted(sources, key=lambda source: source.id)
    parts = [blocks.write(draft.tree, flags), notes.strip()]
    if listed:
        parts += [f"## {SOURCES_HEADING}", "\n".join(map(_entry, listed))]
    report = "\n\n".join(filter(None, parts)) + "\n"
    return report, Evidence(sources=listed, claims=list(claims), uncited=draft.uncited)


def _entry(source: Source) -> str:
    url = clean(source.url)
    if re.match("https?://", url, re.IGNORECASE):
        url = "<" + re.sub(r"[\s<>\"`\\\[\]|]", lambda match: quote(match[0]), url) + ">"
    else:
        url = escape(url)
    title = "" if source.title == source.url else escape(one_line(source.title, 200))
    return f"- [{source.id}] {title} — {url}" if title else f"- [{source.id}] {url}"
