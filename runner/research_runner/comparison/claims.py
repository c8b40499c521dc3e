"""Decide whether a claim's passages are still on a page, with no new text beside them.

A unit is the same on both pages if it has the same key in the same place: under the same headings and table
header. Only headings that both pages have make a place, since one extractor keeps what another drops.
A needless False costs a call to the judge and a wrong True hides a change, so doubt gives False.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice, takewhile, zip_longest

from research_core.prose.scripts import fold
from research_core.prose.sentences import Span
from research_runner.comparison import stamps
from research_runner.comparison.page import Unit, units_of
from research_runner.comparison.version import Version
from research_runner.comparison.vocabulary import COUNTED, NOTICE, QUALIFIER, SINCE
from research_runner.passages import terms
from research_runner.passages.words import words

_NEAR = 400  # characters on each side, within which text that may overturn a claim counts
_SHORT = 120  # characters of a line that may be a stamp in unknown words
_UPDATE = re.compile(r"\W{0,4}(?:updated?|edit|nachtrag|mise a jour)\b.{0,30}: ")
_TIP = re.compile(r"\W{0,4}(?:tip|fact|offer)\W{0,2}:")
_MOST_UNITS = 80_000  # of a page; more would not fit in the runner's memory
_MOST_NEWS = 200  # units of each kind; no judge is shown more
_MOST_COPIES = 10  # of a passage on its page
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
        if before is None or after is None:
            before = after = []
        first, second = ({it.key for it in units if it.kind == "heading"} for units in (before, after))
        self._shared = first & second
        self._old, self._new = Version(before, self._shared), Version(after, self._shared)
        self._added, self._removed = self._new.surplus(self._old), self._old.surplus(self._new)
        self._old_shapes = {self._old.shape(it) for it in self._removed}
        self._new_shapes = {self._new.shape(it) for it in self._added}
        self._has_notice = any(map(self._is_notice, self._added))
        self._rotates = any(it.is_site_talk for it in self._removed)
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
        for own in found:  # each passage was saved for a reason, which the claim's words may not show
            basis.update(it for it in (own if basis.isdisjoint(own) else []) if not it.is_stamp)
        if self._has_notice or self._is_restated(wanted, any(it.is_stamp for it in basis)):
            return False
        compares = _COMPARES.search(fold(claim)) is not None
        for unit in units:
            if unit in basis:
                now = self._counterpart(unit)
                if not (now and self._has_same_setting(unit, now, compares)):
                    return False
            elif self._is_incidental(unit, basis, wanted):
                continue
            elif not (now := self._counterpart(unit)):
                return False
            if any(self._news_around(now, wanted)):
                return False
        return True

    def news(self, claim: str, passages: Sequence[str], *, limit: int) -> list[Span]:
        """What a judge must see of the new page, since the claim's words may not lead to it."""
        wanted = terms(claim)
        units = [unit for passage in passages if passage.strip() for unit in self._units_in(passage)]
        units.sort(key=lambda it: -len(wanted & self._terms(it.text)))
        kept = list(filter(None, map(self._counterpart, units)))
        added = [it for it in self._new.body if it in self._added]
        notices = list(filter(self._is_notice, added))
        groups: list[Iterable[Unit]] = [
            (it for unit in units for it in self._in_place_of(unit, wanted)),
            (it for now in kept for it in self._news_around(now, wanted)),
            (it for now in kept if now.is_listed for it in self._new_entries(now)),
            sorted((it for it in self._restating(wanted) if not it.is_stamp), key=lambda it: it.start),
            notices,
            # A notice's first sentence may only announce it.
            (
                it
                for notice in notices
                for it in takewhile(self._added.__contains__, self._new.beside(notice, 1))
                if it.block == notice.block
            ),
            [] if units else added,
        ]
        # They take turns, so that much news of one kind cannot crowd out another.
        turns = chain.from_iterable(zip_longest(*(islice(it, _MOST_NEWS) for it in groups)))
        spans, longest = [], limit // 3
        for unit in dict.fromkeys(filter(None, turns)):
            if (size := min(unit.end - unit.start, longest)) <= limit:
                spans.append((unit.start, unit.start + size))
                limit -= size
        return spans

    def _in_place_of(self, unit: Unit, wanted: frozenset[str]) -> Iterator[Unit]:
        """What shows how a unit has changed: its new words, or its new heading or table header."""
        old, new = self._old, self._new
        if self._counterpart(unit) or (unit.is_stamp and not wanted & self._terms(unit.text)):
            return
        for now in self._new_by_words.get(old.shape(unit)[2], [])[:_MOST_COPIES]:
            header = new.blocks[now.block][:1] if now.kind == "row" else []
            if now.key == unit.key or now in self._added:
                yield from [now, *header, *new.own_headings[now], *new.heading_above(now)]
        for step in (-1, 1):
            if anchor := next(filter(None, map(self._counterpart, old.beside(unit, step))), None):
                yield from takewhile(self._added.__contains__, new.beside(anchor, -step))

    def _new_entries(self, unit: Unit) -> list[Unit]:
        """Those of its list or table, with new words before mere new figures."""
        entries = (it for it in self._new.blocks[unit.block] if it in self._added)
        return sorted(entries, key=lambda it: self._new.shape(it) in self._old_shapes)

    @cached_property
    def _new_by_words(self) -> dict[str, list[Unit]]:
        found = defaultdict(list)
        for unit in self._new.units:
            found[self._new.shape(unit)[2]].append(unit)
        return found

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
            if (supplies and (lacks_figure or unit in focused)) or 2 * len(supplies) >= len(wanted) > 0:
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
            if self._old.own_headings[unit] or is_dated or stamps.is_label(fold(heading.text)):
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

    def _news_around(self, unit: Unit, wanted: frozenset[str]) -> Iterator[Unit]:
        """In its paragraph and the one on each side. A little further, only what may limit the claim."""
        for step in (1, -1):
            last = None
            for other in self._new.beside(unit, step):
                is_beyond = last not in (None, other.block)
                is_far = is_beyond and max(other.start - unit.end, unit.start - other.end) > _NEAR
                if is_far or (other.kind == "heading" and other.key in self._shared):
                    break
                if (
                    last is None
                    and other.kind == "prose"
                    and other.block != unit.block
                    and not other.is_site_talk
                ):
                    last = other.block
                if self._is_news(other, wanted) and (not is_beyond or self._may_limit(other, wanted)):
                    yield other

    def _may_limit(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """Unlike another fact that was only given a new figure."""
        is_revised = self._new.shape(unit) in self._old_shapes
        return not is_revised and (stamps.is_specific(fold(unit.text)) or self._bears_on(unit, wanted))

    def _is_news(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """Whether a unit beside a passage is new, and may bear on the claim."""
        if unit not in self._added or self._is_chatter(unit, self._new, wanted):
            return False
        if unit.kind == "prose":
            return True
        if unit.is_listed and self._new.shape(unit) in self._old_shapes:
            return False
        folded, shared = fold(unit.text), wanted & self._terms(unit.text)
        if stamps.is_label(folded) or "~~" in folded:
            return True
        if unit.kind == "heading":
            return False
        is_phrase = stamps.is_phrase(unit.text, shortest=4 if unit.is_listed else 2)
        return bool(
            is_phrase or stamps.is_qualifier(unit.text) or stamps.AMOUNT.search(folded) or len(shared) > 1
        )

    def _bears_on(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """One word in common is chance, unless a figure or a limit comes with it."""
        folded, shared = fold(unit.text), self._shared_words(unit, wanted)
        return stamps.may_overturn(folded) or shared + stamps.is_specific(folded) > 1

    def _shared_words(self, unit: Unit, wanted: frozenset[str]) -> int:
        return sum(not term.startswith("#") for term in wanted & self._terms(unit.text))

    def _is_incidental(self, unit: Unit, basis: set[Unit], wanted: frozenset[str]) -> bool:
        """Whether a passage only happened to take it in, as it may the banner above a page's title."""
        if unit.kind != "prose" or unit.is_stamp or self._is_chatter(unit, self._old, wanted):
            return True
        is_banner = unit.end <= self._old.title_at <= min((it.start for it in basis), default=0)
        return is_banner and not self._bears_on(unit, wanted)

    def _is_chatter(self, unit: Unit, page: Version, wanted: frozenset[str]) -> bool:
        # Manuals give real advice as tips, so one is ignored only where it takes turns with others.
        is_advice = page is self._new and not self._rotates and _TIP.match(fold(unit.text))
        is_site_talk = unit.is_site_talk and not (is_advice or self._bears_on(unit, wanted))
        return is_site_talk or self._has_only_ticked(unit, page, wanted)

    def _has_only_ticked(self, unit: Unit, page: Version, wanted: frozenset[str]) -> bool:
        """Whether it is a date or counter in unknown words, of which only the figures have changed."""
        others = self._new_shapes if page is self._old else self._old_shapes
        if not (unit in self._removed or unit in self._added) or page.shape(unit) not in others:
            return False
        folded, shared = fold(unit.text), self._shared_words(unit, wanted)
        is_doubtful = stamps.may_overturn(folded) or QUALIFIER.search(folded)
        if stamps.tells_of_a_change(folded) or (is_doubtful and not COUNTED.search(folded)):
            return False
        if stamps.is_dated_or_counted(unit.text):
            return shared < 2
        line = (it for step in (-1, 1) for it in page.beside(unit, step) if it.line == unit.line)
        is_apart = unit.line[1] - unit.line[0] <= _SHORT and all(
            it in self._removed or it in self._added for it in line
        )
        return is_apart and not (shared or stamps.AMOUNT.search(folded) or SINCE.search(folded))

    def _is_notice(self, unit: Unit) -> bool:
        folded = fold(unit.text)
        if unit.end <= self._new.title_at and not unit.is_stamp and stamps.tells_of_a_change(folded):
            return True
        is_update = unit.kind == "prose" and not unit.is_stamp and _UPDATE.match(folded)
        return bool(NOTICE.search(folded) or (is_update and self._new.shape(unit) not in self._old_shapes))

    def _is_restated(self, wanted: frozenset[str], with_stamps: bool) -> bool:
        """Whether new text anywhere has most of the claim's words, or tells of a change in some of them."""
        return any(with_stamps or not it.is_stamp for it in self._restating(wanted))

    def _restating(self, wanted: frozenset[str]) -> list[Unit]:
        own = [term for term in wanted if not term.startswith("#")]
        hits = Counter(unit for term in own for unit in self._added_with.get(term, ()))
        several = (unit for unit, shared in hits.items() if shared > 1)
        return [it for it in several if hits[it] > len(own) / 2 or stamps.tells_of_a_change(fold(it.text))]

    @cached_property
    def _added_with(self) -> dict[str, list[Unit]]:
        found, known = defaultdict(list), {it.key for it in self._old.units}
        for unit in self._added:
            is_revised = unit.kind != "prose" and self._new.shape(unit) in self._old_shapes
            if unit.kind != "heading" and not is_revised and unit.key not in known:
                for term in {term for term, _ in words(fold(unit.text))}:
                    found[term].append(unit)
        return found
