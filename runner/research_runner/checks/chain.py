"""The chain of checkers. Each sees the claims that those before it left open."""

from collections.abc import Sequence

from research_core.api.evidence import Claim, Passage
from research_runner.checks import fetched, judge, numbers, quotations, words
from research_runner.checks.checker import CheckContext, Checker, Verdict
from research_runner.checks.readings import Case, Documents

CHECKERS: list[type[Checker]] = [
    fetched.SourcesWereFetched,
    numbers.NumbersAreThere,
    quotations.QuotationsAreThere,
    words.WordsAreThere,
    judge.Judge,
]


async def check(cases: Sequence[Case], documents: Documents, context: CheckContext) -> list[Claim]:
    """Each claim with its verdict and passages, in order."""
    verdicts: dict[int, Verdict] = {}
    still_open = list(cases)
    for checker in CHECKERS:
        found = await checker(context).check(still_open, documents)
        verdicts |= {verdict.claim: verdict for verdict in found}
        settled = {verdict.claim for verdict in found if verdict.final}
        still_open = [case for case in still_open if case.claim.id not in settled]
    return [_evidence(case, verdicts[case.claim.id]) for case in cases]


def _evidence(case: Case, verdict: Verdict) -> Claim:
    main = max(case.readings, key=lambda reading: len(reading.in_passages), default=None)
    more = [
        Passage(source=reading.source, text=text)
        for reading in case.readings
        for text in (reading.elsewhere if reading is main else reading.best)
    ]
    return Claim(
        id=case.claim.id,
        text=case.claim.text,
        sources=list(case.claim.sources),
        verdict=verdict.verdict,
        reason=verdict.reason,
        checked_by=verdict.checker,
        passage=main.passage if main else "",
        passage_source=main.source if main and main.passage else None,
        focus=(main.focus or None) if main else None,
        more_passages=more or None,
        columns=case.claim.columns,
    )
