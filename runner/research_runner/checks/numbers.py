"""Each number of a claim must be in one of its sources, in any format."""

from collections.abc import Sequence

from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents


class NumbersAreThere(Checker):
    name = "numbers"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        verdicts = []
        for case in claims:
            found = case.on_pages
            if missing := [
                number.written for number in case.facts.numbers if number.values.isdisjoint(found)
            ]:
                reason = f"Numbers missing from {case.where}: {listed(missing)}."
                verdicts.append(self.verdict(case, "unsupported", reason))
        return verdicts
