"""What the runner and its extraction process say to each other, as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass

from research_runner.tools.media import Kind

# Links that a reader offers; the usable ones among them are then cut to the limit.
MOST_CANDIDATE_LINKS = 5000


@dataclass(frozen=True)
class Job:
    """One line, followed by `size` bytes of the page."""

    url: str
    kind: Kind
    content_type: str
    size: int
    # Read HTML as a stream, menus and all, because finding its main content cost too much.
    frugal: bool = False


@dataclass(frozen=True)
class Extracted:
    text: str
    title: str = ""
    links: Sequence[str] = ()
    truncated: bool = False
