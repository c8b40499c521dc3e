"""A claim's passages, source by source, as every format shows them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from research_core.api.evidence import Claim, Passage, Source

# A claim repeats its sources' titles and URLs, so hostile evidence could multiply them without these.
MOST_SOURCES_A_CLAIM, _LONGEST_URL = 30, 2100
_WEB_URL = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


@dataclass(frozen=True)
class SourcePassages:
    """What one source has for a claim."""

    id: int | None
    source: Source | None
    passage: str
    """The claim's main passage, if it is from this source."""
    location: str | None
    more: list[Passage]


def is_web_url(url: str) -> bool:
    """Whether a report may link to it."""
    return len(url) <= _LONGEST_URL and _WEB_URL.fullmatch(url) is not None


def quoted(
    claim: Claim, sources: Mapping[int, Source], *, limit: int | None = MOST_SOURCES_A_CLAIM
) -> list[SourcePassages]:
    """The source of the main passage comes first."""
    main = claim.passage_source
    if main is None and len(claim.sources) == 1:
        main = claim.sources[0]
    more: dict[int | None, list[Passage]] = defaultdict(list)
    for passage in claim.more_passages or []:
        more[passage.source].append(passage)
    ids = list(dict.fromkeys([*([main] if claim.passage else []), *claim.sources]))[:limit]
    return [
        SourcePassages(
            at,
            None if at is None else sources.get(at),
            claim.passage if at == main else "",
            claim.location if at == claim.passage_source else next((it.location for it in more[at]), None),
            more[at],
        )
        for at in ids
    ]
