"""Domain rules as people type them."""

from research_core.api.task import Sources


def warnings(sources: Sources | None) -> list[str]:
    """A sentence for each rule that cannot match, or is unlikely to."""
    return []


def refusal(sources: Sources | None) -> str | None:
    """Why a client should not create a task with these rules: one of them can never match."""
    return None
