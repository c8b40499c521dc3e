"""What the runner and its extraction process say to each other, as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass

from research_core.document import is_file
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
    # The download stopped at the limit, perhaps in the middle of a row.
    truncated: bool = False

    @property
    def is_page(self) -> bool:
        """Whether messages to the user should call it a page, and not a file."""
        return self.kind in ("html", "json", "text") and not is_file(self.url)


@dataclass(frozen=True)
class Extracted:
    text: str
    title: str = ""
    links: Sequence[str] = ()
    truncated: bool = False
    published: str = ""
    """The date that the source gives itself, as YYYY-MM-DD."""
    places: Sequence[tuple[int, str]] = ()
    """Where in the text each page, sheet or slide begins, and its name in a citation, such as `page 2`."""
    redirect: str = ""
    """The target of a page that only redirects. Its text is then empty."""
