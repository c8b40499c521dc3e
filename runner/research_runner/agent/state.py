"""The graph's state: scalars that the operator reads with plain SQL. The rest is in the transcript."""

from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from research_core.api.reasons import Reason
from research_core.api.status import Stage
from research_runner.errors import RunFailed

VERSION = 1
"""The format of the state and of the transcript's entries."""

MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
"""For each earlier version, what turns its state into the next version's."""


def _larger(old: int, new: int) -> int:
    return max(old, new)


class State(TypedDict, total=False):
    version: int
    thread: str
    """Whose state this is. A fork's copied checkpoints name their source."""
    stage: Stage
    """What comes next."""
    steps: int
    # Parallel tool calls each report the count as they see it.
    searches: Annotated[int, _larger]
    pages: Annotated[int, _larger]


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's values in today's format. The first checkpoint holds only the input, and no version."""
    version = values.get("version", VERSION)
    if not isinstance(version, int) or version > VERSION:
        raise RunFailed(
            Reason.STATE_TOO_NEW,
            f"The saved state has format version {version}, and this runner knows up to {VERSION}. "
            "It was left untouched: go back to the newer release, then retry the task.",
        )
    for old in range(version, VERSION):
        values = MIGRATIONS[old](values) | {"version": old + 1}
    return values
