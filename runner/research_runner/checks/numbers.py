"""Each number of a claim must be in one of its sources or in the question, or follow from such numbers."""

from collections.abc import Iterable, Sequence, Set
from functools import lru_cache

from research_core.report.reader.claims import DraftClaim
from research_runner.checks import arithmetic
from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents
from research_runner.passages import Index, numbers
from research_runner.passages.numbers import Amount, Number

_MOST_DERIVED = 20  # tried in one claim, so that a huge row stays cheap


class NumbersAreThere(Checker):
    name = "numbers"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        verdicts = []
        before = ""
        lacking: list[Number] = []
        for case in claims:
            claim = case.claim
            doubted = lacking if claim.context and before.endswith(claim.context) else []
            lacking = missing(claim, case.facts.numbers, case.on_pages, self.context.question, doubted)
            before = claim.text
            if lacking:
                reason = f"Numbers missing from {case.where}: {listed(it.written for it in lacking)}."
            else:
                reason = _disagreement(case)
            if reason:
                verdicts.append(self.verdict(case, "unsupported", reason, final=False))
        return verdicts


def _disagreement(case: Case) -> str:
    """In a refresh, why to doubt a number that one source has dropped, even if another still has it."""
    for reading in case.readings:
        lost = reading.lost_numbers & case.on_pages
        if written := [it.written for it in case.facts.numbers if it.terms & lost]:
            return (
                f"Source {reading.source} has changed, and no longer gives {listed(written)}. "
                "If it now says otherwise, it contradicts the claim."
            )
    return ""


def missing(
    claim: DraftClaim,
    stated: Sequence[Number],
    found: Set[str],
    question: str,
    doubted: Sequence[Number] = (),
) -> list[Number]:
    """The claim's numbers that are in no source or the question, and follow from no such number.

    `found` has the terms that are in its sources. The sentence before it is checked on its own, so its
    numbers may be operands here, except those in `doubted`.
    """
    lacking = [number for number in stated if number.terms.isdisjoint(found)]
    if not lacking:
        return []
    wanted = {term for number in lacking for term in number.terms}
    known = Index(question, wanted).found(wanted) | set(found)
    lacking = [number for number in lacking if number.terms.isdisjoint(known)]
    own = {at: it.amount for at, it in enumerate(stated) if it.amount and not it.terms.isdisjoint(known)}
    before = _amounts(number for number in numbers.stated(claim.context) if number not in doubted)
    for number in lacking[:_MOST_DERIVED]:
        at = stated.index(number)
        nearest = [own[other] for _, other in sorted((abs(other - at), other) for other in own)]
        if number.amount and arithmetic.follows(number.amount, [nearest, before[::-1], _asked(question)]):
            own[at] = number.amount
            lacking.remove(number)
    return lacking


@lru_cache(maxsize=1)
def _asked(question: str) -> list[Amount]:
    return _amounts(numbers.stated(question))


def _amounts(stated: Iterable[Number]) -> list[Amount]:
    return [number.amount for number in stated if number.amount]
