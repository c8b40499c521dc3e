"""Work out which exact values a claim's number may be a rounding of, and look for them on a page.

Such a range is written as a term, so that an index finds it as it finds a word.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from research_core.prose.scripts import fold

Hedge = Literal["about", "under", "over"]
Range = tuple[float, float]

_PHRASES: dict[Hedge, str] = {
    "about": "about,around,roughly,approximately,approx,approx.,circa,ca.,some,estimated,close to,near,"
    "etwa,rund,ungefähr,environ,près de,cerca de,unos,aproximadamente,alrededor de,"
    "около,примерно,~,≈,约,約,약",
    "under": "nearly,almost,under,below,less than,fewer than,up to,at most,no more than,not more than,"
    "fast,knapp,presque,casi,quase,почти,<,≤,近",
    "over": "over,above,more than,at least,no less than,no fewer than,upwards of,exceeds,exceeded,exceeding,"
    "über,mehr als,plus de,más de,mais de,более,>,≥,超过",
}
_HEDGES = {fold(phrase): hedge for hedge, phrases in _PHRASES.items() for phrase in phrases.split(",")}
_HEDGE = re.compile(
    rf"(?<![a-zа-я])({'|'.join(map(re.escape, _HEDGES))}) ?(?:an? |us|usd |eur )?[$€£¥₹]? ?\Z"
)
_OR_MORE = re.compile(r"%?(?:\+(?! ?\d)|-plus| or more)")
_REACH = 24
# The largest relative error: 149 is not "about 100". "Over 100" allows more, since it stays true.
_MOST_ERROR, _MOST_EXCESS = 0.1, 0.33
_SLACK = 1e-12  # for floating point
_PREFIX = "#~"


def is_hedge(word: str) -> bool:
    return word in _HEDGES


def hedge_of(folded: str, start: int, end: int) -> Hedge | None:
    if match := _HEDGE.search(folded, max(0, start - _REACH), start):
        return _HEDGES[match[1]]
    return "over" if _OR_MORE.match(folded, end) else None


def range_of(value: Decimal, hedge: Hedge | None, *, is_round: bool) -> Range:
    """What rounds to `value`. If `is_round`, its last zeros only fill places, as in "about 3,800"."""
    exponent = int(value.as_tuple().exponent)
    if is_round and exponent >= 0:
        exponent = int(value.normalize().as_tuple().exponent)
    centre, step = float(value), 10.0**exponent
    if hedge == "under":
        return centre - min(step, centre * _MOST_ERROR), centre
    if hedge == "over":
        return centre, centre + min(step * 0.999, centre * _MOST_EXCESS)
    error = min(step / 2, centre * _MOST_ERROR)
    return centre - error, centre + error


def holds(bounds: Range, value: float) -> bool:
    return bounds[0] * (1 - _SLACK) <= value <= bounds[1] * (1 + _SLACK)


def term(value: float, bounds: Range, dimension: str = "", size: float = 1) -> str:
    low, high = bounds[0] * size * (1 - _SLACK), bounds[1] * size * (1 + _SLACK)
    return f"{_PREFIX}{dimension}:{value!r}:{low!r}:{high!r}"


class Ranges:
    """Looks up which range terms hold a value, by one bisection of all the ranges' ends."""

    def __init__(self, terms: Iterable[str]) -> None:
        ranges: dict[str, list[tuple[float, float, float, str]]] = defaultdict(list)
        for it in terms:
            if it.startswith(_PREFIX):
                dimension, value, low, high = it.removeprefix(_PREFIX).split(":")
                ranges[dimension].append((float(low), float(high), float(value), it))
        self._cuts = {name: sorted({at for it in its for at in it[:2]}) for name, its in ranges.items()}
        self._terms: dict[tuple[str, int], list[tuple[float, str]]] = defaultdict(list)
        for dimension, cuts in self._cuts.items():
            for start, end, centre, it in ranges[dimension]:
                for at in range(bisect_right(cuts, start), bisect_right(cuts, end)):
                    self._terms[dimension, at].append((centre, it))

    def holding(self, value: float, dimension: str = "", size: float = 1) -> list[str]:
        """The terms of the ranges that hold a value, except a range around exactly that value.

        An exact match has a term of its own, and would otherwise count twice.
        """
        at = bisect_right(self._cuts.get(dimension, ()), value * size)
        return [it for centre, it in self._terms.get((dimension, at), ()) if centre != value]
