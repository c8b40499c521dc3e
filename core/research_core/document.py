"""A source as a run saves it, whichever tool it came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import Self

from research_core.text import clean, one_line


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
    ) -> Self:
        """One that was fetched just now."""
        text = clean(text)
        return cls(
            url=clean(url),
            title=one_line(title or url, 200),
            text=text,
            links=list(links),
            sha256=sha256(text.encode()).hexdigest(),
            fetched_at=datetime.now(UTC).replace(microsecond=0),
            published_at=published_at,
            truncated=truncated,
        )
