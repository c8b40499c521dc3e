"""The graph's state: scalars that the operator reads with plain SQL. The rest is in the journal."""

from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from research_core.api.status import Stage
from research_runner.errors import too_new
from research_runner.journal.entries import Read, Searched
from research_runner.journal.journal import Journal

VERSION = 1
"""The format of the state. The journal's entries have their own, in `journal.upgrades`."""

MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
"""For each earlier version, what turns its state into the next version's."""


def _larger(old: int, new: int) -> int:
    return max(old, new)


class GraphState(TypedDict, total=False):
    version: int
    thread: str
    """Whose state this is. A fork's copied checkpoints name their source."""
    stage: Stage
    """What comes next."""
    steps: int
    """The research turns so far, which is what status and the budget call steps."""
    # Parallel tool calls each report the count as they see it.
    searches: Annotated[int, _larger]
    pages: Annotated[int, _larger]


def counts(journal: Journal) -> GraphState:
    """The searches and pages so far, this step's included."""
    known = journal.known
    queries = {found.query for found in journal.in_step(Searched) if not found.outage}
    pages = {excerpt.url for read in journal.in_step(Read) for excerpt in read.excerpts}
    return {
        "searches": len(known.queries) + len(queries - known.queries),
        "pages": len(known.sources) + sum(url not in known.sources for url in pages),
    }


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's values in today's format. The first checkpoint holds only the input, and no version."""
    version = values.get("version", VERSION)
    if not isinstance(version, int) or version > VERSION:
        raise too_new("state", version, VERSION)
    for old in range(version, VERSION):
        values = MIGRATIONS[old](values) | {"version": old + 1}
    return values
