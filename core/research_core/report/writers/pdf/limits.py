"""The largest PDF. A note repeats its sources, so a small report can ask for a vast one."""

from collections import Counter
from typing import Literal

from research_core.report.formats import ExportError

Unit = Literal["characters", "paragraphs and table cells", "notes"]

MOST: dict[Unit, int] = {"characters": 4_000_000, "paragraphs and table cells": 50_000, "notes": 10_000}
OTHER_WAYS = "Leave out the passages if you asked for them, or save the report as Word or HTML."


class Size:
    def __init__(self) -> None:
        self._counts: Counter[Unit] = Counter()

    def add(self, count: int, unit: Unit) -> None:
        self._counts[unit] += count
        if self._counts[unit] > MOST[unit]:
            raise ExportError(f"A PDF holds at most {MOST[unit]:,} {unit}, and this has more. {OTHER_WAYS}")
