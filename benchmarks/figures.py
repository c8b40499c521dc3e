"""A measured figure, its target, and how it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    """With `against`, the limit is on the ratio of the medians; without, on the median. None is no target."""

    name: str
    unit: str
    values: Sequence[float]
    limit: float | None = None
    against: Sequence[float] = ()

    @property
    def score(self) -> float:
        return median(self.values) / (median(self.against) if self.against else 1)

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.score > self.limit

    def __str__(self) -> str:
        text = f"{self.name}: {_spread(self.values)} {self.unit}"
        if self.against:
            text += f" against {_spread(self.against)}, ratio {self.score:.3f}"
        if self.limit is not None:
            text += f"; target {self.limit:.3g}: {'MISSED' if self.missed else 'met'}"
        return text


def _spread(values: Sequence[float]) -> str:
    middle, least, most = (
        f"{v:.3g}" if v < 1000 else f"{v:,.0f}" for v in (median(values), min(values), max(values))
    )
    return middle if len(values) == 1 else f"{middle} ({least} to {most}, n={len(values)})"
