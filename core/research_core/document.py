"""A source as a run saves it, whichever tool it came from."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from hashlib import sha256
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Self

from research_core.redaction import redact_content
from research_core.text import clean, one_line

FILE_SCHEME = "file:"


def is_file(address: str) -> bool:
    """Whether a source is one of the user's own files. Its address is a name, and no path."""
    return address.startswith(FILE_SCHEME)


@dataclass(frozen=True, kw_only=True)
class Document:
    url: str
    """An address of any scheme. A thread saves one text for each."""
    title: str
    text: str
    """Markdown."""
    links: list[str]
    sha256: str
    fetched_at: datetime
    published_at: date | None
    truncated: bool
    places: list[tuple[int, str]] = field(default_factory=list)
    """Where in the text each page, sheet or slide begins, and what a citation calls it."""
    etag: str = ""
    last_modified: str = ""
    """This and `etag` are the response's headers of those names, for a later conditional request."""

    def place_at(self, offset: int) -> str | None:
        before = bisect_right(self.places, offset, key=itemgetter(0))
        return self.places[before - 1][1] or None if before else None

    def location_of(self, start: int, end: int) -> str | None:
        first, last = self.place_at(start), self.place_at(max(start, end - 1))
        return f"{first} to {last}" if first and last and first != last else first or last

    @classmethod
    def new(
        cls,
        url: str,
        title: str,
        text: str,
        *,
        links: Iterable[str] = (),
        published_at: date | None = None,
        truncated: bool = False,
        places: Sequence[tuple[int, str]] = (),
    ) -> Self:
        """A document fetched just now, without control characters or the runner's secrets."""
        # Each page, sheet or slide is cleaned apart, so that its offset can be worked out again.
        edges = pairwise([0, *(start for start, _ in places), len(text)])
        pieces = [redact_content(clean(text[start:end])) for start, end in edges]
        starts, text = accumulate(map(len, pieces)), "".join(pieces)
        return cls(
            url=redact_content(clean(url)),
            title=one_line(redact_content(clean(title or url)), 200),
            text=text,
            links=list(map(redact_content, links)),
            sha256=sha256(text.encode()).hexdigest(),
            fetched_at=datetime.now(UTC).replace(microsecond=0),
            published_at=published_at,
            truncated=truncated,
            places=[
                (at, one_line(redact_content(it[1]), 100)) for at, it in zip(starts, places, strict=False)
            ],
        )
