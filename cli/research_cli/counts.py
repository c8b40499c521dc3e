"""Counts in words, such as those of a report's claims."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from research_core.api.status import Citations


def summary_of(counts: Citations) -> list[tuple[str, str]]:
    """Each count with its name. A zero is left out, since it may only mean that a release did not count."""
    inferred = f" ({counts.inferred} inferred)" if counts.inferred else ""
    words = {
        "supported": f"{counts.supported} supported{inferred}",
        "matched": f"{counts.matched} matched",
        "unsupported": f"{counts.unsupported} unsupported",
        "uncited": f"{counts.uncited} uncited sentence{'s' * (counts.uncited != 1)}",
    }
    return [(name, text) for name, text in words.items() if getattr(counts, name)]


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
