"""Rank a page's units by BM25, preferring those that add terms which the better ones lack.

A search library would index every word of a page to answer a few queries, and knows nothing of number terms.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import heappop, heapreplace
from itertools import islice

from research_runner.passages.units import Units

_LENGTH_WEIGHT = 0.3  # BM25's k1 and b in one, since a term counts only once in a unit
_USUAL_LENGTH = 120  # characters
_REPEAT_WEIGHT = 0.5  # a term's weight is multiplied by this for each better unit that has it
_NEIGHBOUR_WEIGHT = 0.15  # a sentence such as "It was..." has its subject in the one before
_CANDIDATES = 200

Postings = Mapping[str, Sequence[int]]
"""The units that have each term."""


def idf(having: int, total: int) -> float:
    """BM25's weight for a term that `having` of `total` texts have."""
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def ranked(units: Units, postings: Postings, barred: Collection[int] = ()) -> Iterator[tuple[int, float]]:
    """The best units and their neighbours, each with its score, best first."""
    weights = {term: idf(len(having), len(units)) for term, having in postings.items()}
    bonuses = _candidates(len(units), postings, weights, barred)
    held = defaultdict(list)
    for term, having in postings.items():
        for unit in bonuses.keys() & having:
            held[unit].append(term)
    # Of units with the same terms and bonus, the shortest always leads, so only that one is queued.
    # Otherwise a page that repeats itself would have all its units scored again after each pick.
    alike = defaultdict(list)
    for unit, bonus in bonuses.items():
        length = units.ends[unit] - units.starts[unit]
        damping = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / _USUAL_LENGTH
        alike[tuple(held[unit]), bonus].append((damping, unit))
    groups = [(terms, bonus, sorted(members, reverse=True)) for (terms, bonus), members in alike.items()]

    def entry(group: int) -> tuple[float, int, int]:
        terms, bonus, members = groups[group]
        damping, unit = members[-1]
        return -(sum(map(weights.__getitem__, terms)) + bonus) / damping, unit, group

    # Scores only fall, so a unit that still leads once its score is brought up to date is the best.
    queue = sorted(map(entry, range(len(groups))))
    while queue:
        score, unit, group = queue[0]
        if (fresh := entry(group)) != queue[0]:
            heapreplace(queue, fresh)
            continue
        yield unit, -score
        terms, _, members = groups[group]
        for term in terms:
            weights[term] *= _REPEAT_WEIGHT
        members.pop()
        if not members:
            heappop(queue)


def _candidates(
    count: int, postings: Postings, weights: Mapping[str, float], barred: Collection[int]
) -> dict[int, float]:
    """The units with the weightiest terms and their neighbours, each with a bonus for its best neighbour."""
    sums: dict[int, float] = {}
    for term, weight in weights.items():
        for unit in postings[term]:
            sums[unit] = sums.get(unit, 0) + weight
    best = (unit for unit in sorted(sums, key=sums.__getitem__, reverse=True) if unit not in barred)
    nearby = {near for unit in islice(best, _CANDIDATES) for near in (unit - 1, unit, unit + 1)}
    return {
        unit: _NEIGHBOUR_WEIGHT * max(sums.get(unit - 1, 0), sums.get(unit + 1, 0))
        for unit in nearby
        if 0 <= unit < count and unit not in barred
    }
