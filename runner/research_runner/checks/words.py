"""Enough of a claim's key words must be in its sources' closest passages. Then it is `matched`."""

from collections.abc import Sequence

from research_core.prose.scripts import is_unspaced
from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents

_WORD_SHARE = 0.45
# About half of the character pairs in Chinese straddle two words, and change with any rewording.
_UNSPACED_SHARE = 0.3
# Rewording changes words but not names, so a name that the page lacks counts as several missing words.
_NAME_WEIGHT = 3


class WordsAreThere(Checker):
    name = "words"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        return [
            self._across_languages(case) if is_translated(case) else self._within(case) for case in claims
        ]

    def _within(self, case: Case) -> Verdict:
        found = {term for reading in case.readings for term in reading.in_passages}
        if lack := _lacks_words(case, found):
            return self.verdict(case, "unsupported", lack, final=False)
        words = case.facts.words
        parts = ["its numbers"] * bool(case.facts.numbers) + ["its quotations"] * bool(case.facts.quotations)
        parts += [f"{len(words.keys() & found)} of its {len(words)} key words"] * bool(words)
        reason = f"Found in {case.where}: {', '.join(parts) or 'its words'}."
        return self.verdict(case, "matched", reason, final=False)

    def _across_languages(self, case: Case) -> Verdict:
        """Shared words prove nothing here, so the judge decides either way if there is one."""
        found = case.on_pages
        # A page may also mix languages.
        if case.facts.numbers or case.facts.names & found or _lacks_words(case, found) is None:
            reason = "The page is in another language, so only its numbers and names were matched."
            return self.verdict(case, "matched", reason, final=False)
        reason = "The page is in another language, and no number or name ties the claim to it."
        return self.verdict(case, "unsupported", reason, final=False)


def is_translated(case: Case) -> bool:
    """Whether the claim rests on a page in another language, since its other sources do not match it."""
    native = {term for reading in case.readings if not reading.cross_language for term in reading.in_passages}
    has_foreign = any(reading.cross_language for reading in case.readings)
    return has_foreign and (not native or _lacks_words(case, native) is not None)


def _lacks_words(case: Case, found: set[str]) -> str | None:
    """Why `found` has too few of the claim's key words, or None if it has enough."""
    words = case.facts.words
    needed = sum(_UNSPACED_SHARE if is_unspaced(term) else _WORD_SHARE for term in words)
    if case.language.names != {"de"}:  # German gives every noun a capital
        strange = (words.keys() & case.facts.sure_names) - case.on_pages
        needed += (_NAME_WEIGHT - 1) * _WORD_SHARE * len(strange)
    present = len(words.keys() & found)
    if present >= needed and (words or case.facts.numbers or found):
        return None
    if not words:
        return "It has no words or numbers to check."
    missing = listed(word for term, word in words.items() if term not in found)
    return (
        f"Only {present} of its {len(words)} key words are in the closest passages of {case.where}; "
        f"missing: {missing}."
    )
