"""Each number of a claim must be in one of its sources, in any format."""

from collections.abc import Sequence, Set

from research_core.report.reader.claims import DraftClaim
from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents
from research_runner.passages.numbers import Number


class NumbersAreThere(Checker):
    name = "numbers"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        verdicts = []
        for case in claims:
            if lacking := missing(case.claim, case.facts.numbers, case.on_pages, self.context.question):
                reason = f"Numbers missing from {case.where}: {listed(it.written for it in lacking)}."
                verdicts.append(self.verdict(case, "unsupported", reason, final=False))
        return verdicts


def missing(claim: DraftClaim, stated: Sequence[Number], found: Set[str], question: str) -> list[Number]:
    """Those of a claim's numbers that are not accounted for. `found` holds the terms that its sources have."""
    return [number for number in stated if number.values.isdisjoint(found)]
