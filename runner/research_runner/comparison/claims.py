"""Decide whether a claim's passages are still on a page, with no new text beside them.

A needless False costs a call to the judge and a wrong True hides a change, so doubt gives False.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import chain, islice, takewhile, zip_longest

from research_core.prose.scripts import fold
from research_core.prose.sentences import Span
from research_runner.comparison.diff import MOST_COPIES, Diff
from research_runner.comparison.page import Unit, units_of
from research_runner.comparison.relevance import Relevance
from research_runner.passages import terms

_MOST_UNITS = 80_000  # of a page; more would not fit in the runner's memory
_MOST_SHOWN = 200  # units of each kind of change; no judge is shown more
_COMPARES = re.compile(
    r"\b(?:(?:cheap|high|low|larg|small|fast|slow|bigg|new|old|lat|long|short)est|most|least|best|worst"
    r"|only|all|every|none|total|average)\b"
)


class Comparison:
    """Two saved texts of one source. Make it once, and ask it about each claim."""

    def __init__(self, old: str, new: str) -> None:
        self._text, self._is_same = old, old == new
        before = [] if self._is_same else units_of(old, _MOST_UNITS)
        after = [] if self._is_same or before is None else units_of(new, _MOST_UNITS)
        self._is_too_dense = before is None or after is None
        self._diff = Diff([], []) if before is None or after is None else Diff(before, after)
        self._relevance = Relevance(self._diff)

    def stands(self, claim: str, passages: Sequence[str], focus: str = "") -> bool:
        """`passages` are verbatim pieces of the old text, and `focus` is the part that matters most."""
        if self._is_same or self._is_too_dense:
            return self._is_same
        found = [self._units_in(it) for it in passages if it.strip()]
        if not (found and all(found)):  # its passages are unknown, so any change counts
            return [it.key for it in self._diff.old.body] == [it.key for it in self._diff.new.body]
        units, wanted = list(dict.fromkeys(unit for it in found for unit in it)), terms(claim)
        basis = self._basis(wanted, units, focus)
        for own in found:  # each passage was saved for a reason, which the claim's words may not show
            basis.update(it for it in (own if basis.isdisjoint(own) else []) if not it.is_stamp)
        cites_a_stamp = any(it.is_stamp for it in basis)
        is_restated = any(cites_a_stamp or not it.is_stamp for it in self._relevance.restating(wanted))
        if self._relevance.notices or is_restated:
            return False
        compares = _COMPARES.search(fold(claim)) is not None
        for unit in units:
            if unit in basis:
                now = self._diff.counterpart(unit)
                if not (now and self._diff.has_same_context(unit, now, compares)):
                    return False
            elif self._relevance.is_incidental(unit, basis, wanted):
                continue
            elif not (now := self._diff.counterpart(unit)):
                return False
            if any(self._relevance.additions_near(now, wanted)):
                return False
        return True

    def news(self, claim: str, passages: Sequence[str], *, limit: int) -> list[Span]:
        """The changed spans of the new page that a judge must see, since a search may not find them."""
        diff, relevance, wanted = self._diff, self._relevance, terms(claim)
        units = [unit for passage in passages if passage.strip() for unit in self._units_in(passage)]
        units.sort(key=lambda it: -len(relevance.shared_terms(it, wanted)))
        kept = list(filter(None, map(diff.counterpart, units)))
        relevant = (it for it in units if not it.is_stamp or relevance.shared_terms(it, wanted))
        added = [it for it in diff.new.body if it in diff.added]
        notices = [it for it in added if it in relevance.notices]
        groups: list[Iterable[Unit]] = [
            (it for unit in relevant for it in diff.replacements(unit)),
            (it for now in kept for it in relevance.additions_near(now, wanted)),
            (it for now in kept if now.is_listed for it in diff.new_entries(now)),
            sorted((it for it in relevance.restating(wanted) if not it.is_stamp), key=lambda it: it.start),
            notices,
            # A notice's first sentence may only announce it.
            (
                it
                for notice in notices
                for it in takewhile(diff.added.__contains__, diff.new.beside(notice, 1))
                if it.block == notice.block
            ),
            [] if units else added,
        ]
        # The groups take turns, so that many changes of one kind cannot crowd out the others.
        turns = chain.from_iterable(zip_longest(*(islice(it, _MOST_SHOWN) for it in groups)))
        spans, longest = [], limit // 3
        for unit in dict.fromkeys(filter(None, turns)):
            if (size := min(unit.end - unit.start, longest)) <= limit:
                spans.append((unit.start, unit.start + size))
                limit -= size
        return spans

    def _units_in(self, passage: str) -> list[Unit]:
        """The old units of a passage, from every copy of it, since any of them may have been meant."""
        units, found = self._diff.old.units, list[Unit]()
        start = self._text.find(passage)
        for _ in range(MOST_COPIES):
            if start < 0:
                break
            end = start + len(passage)
            first = bisect_right(units, start, key=lambda it: it.end)
            found += units[first : bisect_left(units, end, key=lambda it: it.start)]
            start = self._text.find(passage, end)
        return found if start < 0 else []

    def _basis(self, wanted: frozenset[str], units: list[Unit], focus: str) -> set[Unit]:
        """Those units of its passages that the claim rests on."""
        has = {unit: self._relevance.shared_terms(unit, wanted) for unit in units}
        body = [it for it in units if not it.is_stamp]
        focused = [it for it in self._units_in(focus) if it in has] if focus.strip() else []
        basis = {it for it in focused if not it.is_stamp} or set(focused)
        basis.update(it for it in body if it.kind == "prose" and len(has[it]) > 1)
        missing = wanted.difference(*(has[it] for it in basis))
        basis.update(it for it in body if has[it] & missing or 2 * len(has[it]) > len(wanted))
        missing = missing.difference(*(has[it] for it in body))
        lacks_figure = any(term.startswith("#") for term in missing)
        for unit in set(units).difference(body):
            supplies = has[unit] & missing
            if (supplies and (lacks_figure or unit in focused)) or 2 * len(supplies) >= len(wanted) > 0:
                basis.add(unit)
        if not focused and 2 * len(wanted.difference(*(has[it] for it in basis))) >= len(wanted):
            basis.update(body)  # its words do not show where it rests, as in another language
        return basis
