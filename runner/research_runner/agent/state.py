"""The graph's state: scalars that the operator reads with plain SQL. The rest is in the journal."""

from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from research_core.api.status import Stage
from research_runner.errors import too_new

VERSION = 1
"""The format of the state. The journal's entries have their own, in `journal.upgrades`."""

MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
"""For each earlier version, what turns its state into the next version's."""


def _latest(old: int, new: int) -> int:
    return new


class GraphState(TypedDict, total=False):
    version: int
    thread: str
    """The thread that this state belongs to. A fork's copied checkpoints name the original."""
    brief: str
    """The task's fingerprint when the run began, which shows whether it has been edited since."""
    stage: Stage
    """What comes next."""
    steps: int
    """The research turns so far, which is what status and the budget call steps."""
    # A checkpoint of release 0.1.0 may hold a count from each of several parallel tool calls.
    searches: Annotated[int, _latest]
    pages: Annotated[int, _latest]


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's values in today's format. The first checkpoint holds only the input, and no version."""
    version = values.get("version", VERSION)
    if not isinstance(version, int) or version > VERSION:
        raise too_new("state", version, VERSION)
    for old in range(version, VERSION):
        values = MIGRATIONS[old](values) | {"version": old + 1}
    return values
