"""The counts of a report's claims, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from research_core.text import counted

if TYPE_CHECKING:
    from research_core.api.status import Citations


def summary_of(counts: Citations) -> list[tuple[str, str]]:
    """Each count with its name. A zero is left out, since it may only mean that a release did not count."""
    inferred = f" ({counts.inferred} inferred)" if counts.inferred else ""
    words = {
        "supported": f"{counts.supported} supported{inferred}",
        "matched": f"{counts.matched} matched",
        "unsupported": f"{counts.unsupported} unsupported",
        "uncited": counted(counts.uncited, "uncited sentence"),
    }
    return [(name, text) for name, text in words.items() if getattr(counts, name)]
