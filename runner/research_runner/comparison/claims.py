"""Decide whether a claim's passages are still on a page, with no new text beside them.

A unit is the same on both pages if it has the same key in the same place: under the same headings and table
header. Only headings that both pages have make a place, since one extractor keeps what another drops.
A needless False costs a call to the judge and a wrong True hides a change, so doubt gives False.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from research_core.prose.scripts import fold
from research_core.prose.sentences import Span
from research_runner.comparison import stamps
from research_runner.comparison.page import Unit, key_of, units_of
from research_runner.comparison.vocabulary import LABEL, NOTICE
from research_runner.passages import terms
from research_runner.passages.words import words

_REACH = 30  # units on each side of a passage, however long its paragraph
_SHORT = 120  # characters of a paragraph that may be a stamp in unknown words
_UPDATE = re.compile(r"\W{0,4}(?:updated?|edit|nachtrag|mise a jour)\b.{0,30}: ")
_MOST_UNITS = 80_000  # of a page; more would not fit in the runner's memory
_MOST_COPIES = 10  # of a passage on its page
_COMPARES = re.compile(
    r"\b(?:(?:cheap|high|low|larg|small|fast|slow|bigg|new|old|lat|long|short)est|most|least|best|worst"
    r"|only|all|every|none|total|average)\b"
)

Identity = tuple[int, str, str]
"""A hash of the headings above a unit, its header and its key."""


class _Version:
    """One of the two texts, indexed."""

    def __init__(self, units: list[Unit], shared: set[str]) -> None:
        self.units, self._shared = units, shared
        self.body = [unit for unit in units if not unit.is_stamp]
        self.position = {unit: at for at, unit in enumerate(self.body)}
        self.identity: dict[Unit, Identity] = {}
        self.copies: dict[Identity, list[Unit]] = defaultdict(list)
        self.own_headings: dict[Unit, list[Unit]] = {}
        """Those above a unit that the other text lacks."""
        self.blocks: dict[int, list[Unit]] = defaultdict(list)
        above: list[Unit] = []
        common: list[Unit] = []
        own: list[Unit] = []
        place = hash(())
        for unit in units:
            if unit.kind == "heading" and not unit.is_stamp:
                above = [*(it for it in above if it.level < unit.level), unit]
                own = [it for it in above if it.key not in shared]
                if unit.key in shared:
                    common = [*(it for it in common if it.level < unit.level), unit]
                    place = hash(tuple(it.key for it in common))
            self.identity[unit], self.own_headings[unit] = (place, unit.header, unit.key), own
            self.copies[self.identity[unit]].append(unit)
            self.blocks[unit.block].append(unit)
        self.shape = cache(self._shape)
        self.entries = cache(self._entries)

    def _shape(self, unit: Unit) -> Identity:
        """Its identity, whatever its figures and dates."""
        return *self.identity[unit][:2], key_of(stamps.without_figures(unit.text))

    def _entries(self, block: int, with_figures: bool) -> int:
        """A hash of what a list or table holds, in any order."""
        kept = [it for it in self.blocks[block] if not it.is_stamp] or self.blocks[block]
        return hash(tuple(sorted(it.key if with_figures else self.shape(it)[2] for it in kept)))

    def beside(self, unit: Unit, step: int) -> Iterator[Unit]:
        """The units before or after it, nearest first."""
        at = self.position[unit]
        return iter(
            self.body[at + 1 : at + 1 + _REACH] if step > 0 else self.body[max(at - _REACH, 0) : at][::-1]
        )

    def neighbour(self, unit: Unit, step: int) -> Unit | None:
        kept = (it for it in self.beside(unit, step) if it.kind != "heading" or it.key in self._shared)
        return next(kept, None)


class Comparison:
    """Two saved texts of one source. Make it once, and ask it about each claim."""

    def __init__(self, old: str, new: str) -> None:
        self._text, self._is_same = old, old == new
        before = [] if self._is_same else units_of(old, _MOST_UNITS)
        after = [] if self._is_same or before is None else units_of(new, _MOST_UNITS)
        self._is_too_dense = before is None or after is None
        if before is None or after is None:
            before = after = []
        first, second = ({it.key for it in units if it.kind == "heading"} for units in (before, after))
        self._shared = first & second
        self._old, self._new = _Version(before, self._shared), _Version(after, self._shared)
        self._added, self._removed = _surplus(self._new, self._old), _surplus(self._old, self._new)
        self._old_shapes = {self._old.shape(it) for it in self._removed}
        self._new_shapes = {self._new.shape(it) for it in self._added}
        self._has_notice = any(map(self._is_notice, self._added))
        self._terms = cache(terms)

    def stands(self, claim: str, passages: Sequence[str], focus: str = "") -> bool:
        """`passages` are verbatim pieces of the old text, and `focus` is the part that matters most."""
        if self._is_same or self._is_too_dense:
            return self._is_same
        found = [self._units_in(it) for it in passages if it.strip()]
        if not (found and all(found)):  # it may rest on anything
            return [it.key for it in self._old.body] == [it.key for it in self._new.body]
        units, wanted = list(dict.fromkeys(unit for it in found for unit in it)), terms(claim)
        basis = self._basis(wanted, units, focus)
        if self._has_notice or self._is_restated(wanted, any(it.is_stamp for it in basis)):
            return False
        compares = _COMPARES.search(fold(claim)) is not None
        for unit in units:
            if unit in basis:
                now = self._counterpart(unit)
                if not (now and self._has_same_setting(unit, now, compares)):
                    return False
            elif unit.kind != "prose" or unit.is_stamp or self._has_only_ticked(unit, self._old, wanted):
                continue
            elif not (now := self._counterpart(unit)):
                return False
            if not now.is_stamp and any(self._is_news(it, wanted) for it in self._surroundings(now)):
                return False
        return True

    def news(self, claim: str, passages: Sequence[str], *, limit: int) -> list[Span]:
        """The new text that a judge must see with the claim, since its words may not lead to it."""
        wanted, near = terms(claim), list[Unit]()
        for unit in (it for passage in passages if passage.strip() for it in self._units_in(passage)):
            for now in self._new.copies.get(self._old.identity[unit], [])[:1]:
                near += [*self._new.own_headings[now], *([] if now.is_stamp else self._surroundings(now))]
        notices = sorted(filter(self._is_notice, self._added), key=lambda it: it.start)
        # A notice's first sentence may only announce it.
        whole = (it for notice in notices for it in self._new.blocks[notice.block][:_REACH])
        restating = sorted(self._restating(wanted), key=lambda it: it.start)
        spans = []
        for unit in dict.fromkeys([*whole, *near, *restating]):
            if unit in self._added and not unit.is_stamp and unit.end - unit.start <= limit:
                spans.append((unit.start, unit.end))
                limit -= unit.end - unit.start
        return spans

    def _units_in(self, passage: str) -> list[Unit]:
        """Those of every copy of it, as we cannot tell which was meant."""
        units, found = self._old.units, list[Unit]()
        start = self._text.find(passage)
        for _ in range(_MOST_COPIES):
            if start < 0:
                break
            end = start + len(passage)
            first = bisect_right(units, start, key=lambda it: it.end)
            found += units[first : bisect_left(units, end, key=lambda it: it.start)]
            start = self._text.find(passage, end)
        return found if start < 0 else []

    def _basis(self, wanted: frozenset[str], units: list[Unit], focus: str) -> set[Unit]:
        """The units that the claim rests on, unlike the rest of its passages."""
        has = {unit: wanted & self._terms(unit.text) for unit in units}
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
            if (lacks_figure and supplies) or 2 * len(supplies) >= len(wanted) > 0:
                basis.add(unit)
        if not focused and 2 * len(wanted.difference(*(has[it] for it in basis))) >= len(wanted):
            basis.update(body)  # its words do not show where it rests, as in another language
        return basis

    def _counterpart(self, unit: Unit) -> Unit | None:
        """The same unit on the new page, unless a heading above it was reworded or warns of something."""
        identity = self._old.identity[unit]
        before, after = self._old.copies[identity], self._new.copies.get(identity, [])
        if len(after) < len(before):
            return None
        now = after[bisect_left(before, unit.start, key=lambda it: it.start)]
        for heading in self._new.own_headings[now]:
            is_dated = heading.level > 1 and re.search(r"\b(?:19|20)\d\d\b", heading.text)
            if self._old.own_headings[unit] or is_dated or LABEL.search(fold(heading.text)):
                return None
        return now

    def _has_same_setting(self, unit: Unit, now: Unit, compares: bool) -> bool:
        """A row needs its table, an item its list, and a short line the lines on each side of it."""
        old, new = self._old, self._new
        if unit.is_listed and old.entries(unit.block, compares) != new.entries(now.block, compares):
            return False
        if unit.is_stamp or now.is_stamp or unit.kind in ("row", "heading"):
            return True
        for step in (-1, 1):
            was, other = old.neighbour(unit, step), new.neighbour(now, step)
            if unit.kind == "fragment":
                lines = {it.key if it and it.kind == "fragment" else "" for it in (was, other)}
                is_same = len(lines) == 1
            elif not (was and other):
                continue
            elif was.is_listed and step > 0 and unit.text.endswith((":", "：")):
                is_same = old.entries(was.block, compares) == new.entries(other.block, compares)
            else:  # two labels that swap places change what is said of each
                are_labels = was.kind == other.kind and was.kind in ("fragment", "item")
                is_moved = was.key != other.key and was not in self._removed and other not in self._added
                is_same = not (are_labels and is_moved)
            if not is_same:
                return False
        return True

    def _surroundings(self, unit: Unit) -> Iterator[Unit]:
        """Its paragraph and the one on each side, with the short lines between, within its section."""
        for step in (-1, 1):
            last = None
            for other in self._new.beside(unit, step):
                if (other.kind == "heading" and other.key in self._shared) or last not in (None, other.block):
                    break
                if other.kind == "prose" and other.block != unit.block:
                    last = other.block
                yield other

    def _is_news(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """Whether a unit beside a passage is new, and may bear on the claim."""
        if unit not in self._added or self._has_only_ticked(unit, self._new, wanted):
            return False
        if unit.kind == "prose":
            return True
        if unit.is_listed and self._new.shape(unit) in self._old_shapes:
            return False
        folded, shared = fold(unit.text), wanted & self._terms(unit.text)
        if LABEL.search(folded) or "~~" in folded:
            return True
        if unit.kind == "heading":
            return False
        has_figure = any(map(str.isdigit, folded))
        is_phrase = stamps.is_phrase(unit.text, shortest=4 if unit.is_listed else 2)
        return bool(is_phrase or stamps.AMOUNT.search(folded) or len(shared) + has_figure > 1)

    def _has_only_ticked(self, unit: Unit, page: _Version, wanted: frozenset[str]) -> bool:
        """Whether it is a date or counter in unknown words, of which only the figures have changed."""
        others = self._new_shapes if page is self._old else self._old_shapes
        if not (unit in self._removed or unit in self._added) or page.shape(unit) not in others:
            return False
        shared = [term for term in wanted & self._terms(unit.text) if not term.startswith("#")]
        if stamps.is_dated_or_counted(unit.text):
            return len(shared) < 2
        paragraph, folded = page.blocks[unit.block], fold(unit.text)
        is_apart = paragraph[-1].end - paragraph[0].start <= _SHORT and all(
            it.is_stamp or it in self._removed or it in self._added for it in paragraph
        )
        return is_apart and not (shared or stamps.AMOUNT.search(folded) or LABEL.search(folded))

    def _is_notice(self, unit: Unit) -> bool:
        folded = fold(unit.text)
        is_update = unit.kind == "prose" and not unit.is_stamp and _UPDATE.match(folded)
        return bool(NOTICE.search(folded) or (is_update and self._new.shape(unit) not in self._old_shapes))

    def _is_restated(self, wanted: frozenset[str], with_stamps: bool) -> bool:
        """Whether new text anywhere has most of the claim's words, as a contradiction would."""
        return any(with_stamps or not it.is_stamp for it in self._restating(wanted))

    def _restating(self, wanted: frozenset[str]) -> list[Unit]:
        own = [term for term in wanted if not term.startswith("#")]
        hits = Counter(unit for term in own for unit in self._added_with.get(term, ()))
        return [unit for unit, shared in hits.items() if shared > max(1, len(own) / 2)]

    @cached_property
    def _added_with(self) -> dict[str, list[Unit]]:
        found, known = defaultdict(list), {it.key for it in self._old.units}
        for unit in self._added:
            is_revised = unit.kind != "prose" and self._new.shape(unit) in self._old_shapes
            if unit.kind != "heading" and not is_revised and unit.key not in known:
                for term in {term for term, _ in words(fold(unit.text))}:
                    found[term].append(unit)
        return found


def _surplus(page: _Version, other: _Version) -> set[Unit]:
    """The units that it has more often than the other."""
    more = (units for it, units in page.copies.items() if len(units) > len(other.copies.get(it, ())))
    return {unit for units in more for unit in units}
