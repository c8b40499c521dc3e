"""A claim may cite only what the run has read."""

from collections.abc import Sequence

from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents


class SourcesWereFetched(Checker):
    name = "source"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        return [self.verdict(case, "unsupported", reason) for case in claims if (reason := _unfetched(case))]


def _unfetched(case: Case) -> str:
    if not case.claim.sources:
        return f"It links to {listed(case.claim.unfetched)}, which was never fetched."
    read = {reading.source for reading in case.readings}
    return " ".join(
        f"Source {source} was never fetched." for source in case.claim.sources if source not in read
    )
