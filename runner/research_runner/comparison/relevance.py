"""Tell the changes to a page that may affect a claim from noise, such as counters, adverts and tips.

In each method, `wanted` holds the claim's terms.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from research_core.prose.scripts import fold
from research_runner.comparison import stamps
from research_runner.comparison.diff import Diff
from research_runner.comparison.page import Unit
from research_runner.comparison.version import Version
from research_runner.comparison.vocabulary import COUNTED, NOTICE, QUALIFIER, SINCE
from research_runner.passages import terms
from research_runner.passages.words import words

_NEAR = 400  # characters on each side, within which text that may overturn a claim counts
_SHORT = 120  # characters of a line that may be a stamp in unknown words
_UPDATE = re.compile(r"\W{0,4}(?:updated?|edit|nachtrag|mise a jour)\b.{0,30}: ")
_TIP = re.compile(r"\W{0,4}(?:tip|fact|offer)\W{0,2}:")


class Relevance:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._terms = cache(terms)
        self._had_site_talk = any(it.is_site_talk for it in diff.removed)
        self.notices = set(filter(self._is_notice, diff.added))
        """Corrections, retractions and the like, which may affect any claim."""

    def shared_terms(self, unit: Unit, wanted: frozenset[str]) -> frozenset[str]:
        return wanted & self._terms(unit.text)

    def additions_near(self, unit: Unit, wanted: frozenset[str]) -> Iterator[Unit]:
        """New text that may affect the claim, in a unit's paragraph and the one on each side.

        A little further away, only text that may limit the claim counts.
        """
        for step in (1, -1):
            last = None
            for other in self._diff.new.beside(unit, step):
                is_beyond = last not in (None, other.block)
                is_far = is_beyond and max(other.start - unit.end, unit.start - other.end) > _NEAR
                if is_far or (other.kind == "heading" and other.key in self._diff.shared_headings):
                    break
                if (
                    last is None
                    and other.kind == "prose"
                    and other.block != unit.block
                    and not other.is_site_talk
                ):
                    last = other.block
                if self._may_matter(other, wanted) and (not is_beyond or self._may_limit(other, wanted)):
                    yield other

    def restating(self, wanted: frozenset[str]) -> list[Unit]:
        """New text anywhere that has most of the claim's words, or tells of a change in some of them."""
        own = [term for term in wanted if not term.startswith("#")]
        hits = Counter(unit for term in own for unit in self._added_with.get(term, ()))
        several = (unit for unit, shared in hits.items() if shared > 1)
        return [it for it in several if hits[it] > len(own) / 2 or stamps.tells_of_a_change(fold(it.text))]

    def is_incidental(self, unit: Unit, basis: set[Unit], wanted: frozenset[str]) -> bool:
        """Whether a unit is in a passage only by chance, as the banner above a page's title may be."""
        if unit.kind != "prose" or unit.is_stamp or self._is_noise(unit, self._diff.old, wanted):
            return True
        is_banner = unit.end <= self._diff.old.title_at <= min((it.start for it in basis), default=0)
        return is_banner and not self._bears_on(unit, wanted)

    def _may_limit(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """Another fact that only has a new figure does not limit the claim."""
        if self._diff.is_revised(unit):
            return False
        return stamps.is_specific(fold(unit.text)) or self._bears_on(unit, wanted)

    def _may_matter(self, unit: Unit, wanted: frozenset[str]) -> bool:
        """Whether a unit beside a passage is new, and may bear on the claim."""
        if unit not in self._diff.added or self._is_noise(unit, self._diff.new, wanted):
            return False
        if unit.kind == "prose":
            return True
        if unit.is_listed and self._diff.is_revised(unit):
            return False
        folded, shared = fold(unit.text), self.shared_terms(unit, wanted)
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
        return sum(not term.startswith("#") for term in self.shared_terms(unit, wanted))

    def _is_noise(self, unit: Unit, page: Version, wanted: frozenset[str]) -> bool:
        # Manuals give real advice as tips, so a new tip is noise only if it replaced an earlier one.
        is_advice = page is self._diff.new and not self._had_site_talk and _TIP.match(fold(unit.text))
        is_site_talk = unit.is_site_talk and not (is_advice or self._bears_on(unit, wanted))
        return is_site_talk or self._is_counter(unit, page, wanted)

    def _is_counter(self, unit: Unit, page: Version, wanted: frozenset[str]) -> bool:
        """Whether it is a date or counter in unknown words, of which only the figures have changed."""
        if not (unit in self._diff.removed or unit in self._diff.added) or not self._diff.is_revised(unit):
            return False
        folded, shared = fold(unit.text), self._shared_words(unit, wanted)
        is_doubtful = stamps.may_overturn(folded) or QUALIFIER.search(folded)
        if stamps.tells_of_a_change(folded) or (is_doubtful and not COUNTED.search(folded)):
            return False
        if stamps.is_dated_or_counted(unit.text):
            return shared < 2
        line = (it for step in (-1, 1) for it in page.beside(unit, step) if it.line == unit.line)
        is_apart = unit.line[1] - unit.line[0] <= _SHORT and all(
            it in self._diff.removed or it in self._diff.added for it in line
        )
        return is_apart and not (shared or stamps.AMOUNT.search(folded) or SINCE.search(folded))

    def _is_notice(self, unit: Unit) -> bool:
        folded = fold(unit.text)
        if unit.end <= self._diff.new.title_at and not unit.is_stamp and stamps.tells_of_a_change(folded):
            return True
        is_update = unit.kind == "prose" and not unit.is_stamp and _UPDATE.match(folded)
        return bool(NOTICE.search(folded) or (is_update and not self._diff.is_revised(unit)))

    @cached_property
    def _added_with(self) -> dict[str, list[Unit]]:
        """The new statements, by each of their terms."""
        found, known = defaultdict(list), {it.key for it in self._diff.old.units}
        for unit in self._diff.added:
            is_revised = unit.kind != "prose" and self._diff.is_revised(unit)
            if unit.kind != "heading" and not is_revised and unit.key not in known:
                for term in {term for term, _ in words(fold(unit.text))}:
                    found[term].append(unit)
        return found
