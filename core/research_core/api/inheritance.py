"""What a task takes over from the brief of the task in its spec.from."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from research_core.api.task import TaskSpec

# Each of these is inherited by itself, whatever else the new task sets in `sources`.
_INHERITED_ALONE = ("use", "documents", "excludeUrls")


def inherit(source: dict[str, Any], spec: TaskSpec) -> dict[str, Any]:
    """A task without a prompt inherits the whole brief. A follow-up question inherits only the sources."""
    kept = source if spec.prompt is None else {key: source[key] for key in source.keys() & {"sources"}}
    own = spec.brief()
    if "sources" in kept and "sources" in own:
        own["sources"] = _sources(kept["sources"], own["sources"])
    return kept | own


def brief_of(lineage: Sequence[TaskSpec]) -> dict[str, Any]:
    """The full brief of the first task, where each task in `lineage` was made `from` the next."""
    return reduce(inherit, reversed(lineage), dict[str, Any]())


def _sources(earlier: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """urls, the domain rules and maxAge are replaced as one: by setting any of them, or by `sources: {}`."""
    keeps_rules = bool(own) and own.keys() <= set(_INHERITED_ALONE)
    merged = {key: value for key, value in earlier.items() if keeps_rules or key in _INHERITED_ALONE} | own
    if "excludeUrls" in merged:
        merged["excludeUrls"] = list(
            dict.fromkeys(earlier.get("excludeUrls", []) + own.get("excludeUrls", []))
        )
    return merged
