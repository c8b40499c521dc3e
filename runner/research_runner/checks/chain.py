"""The chain of checkers. Each sees the claims that those before it left open."""

from collections.abc import Sequence
from dataclasses import replace

from research_core.api.evidence import Claim, Passage
from research_runner.checks import fetched, judge, numbers, quotations, words
from research_runner.checks.checker import CheckContext, Checker, Verdict
from research_runner.checks.readings import Case, Documents

CHECKERS: list[type[Checker]] = [
    fetched.SourcesWereFetched,
    quotations.QuotationsAreThere,
    numbers.NumbersAreThere,
    words.WordsAreThere,
    judge.Judge,
]


async def check(cases: Sequence[Case], documents: Documents, context: CheckContext) -> list[Claim]:
    """Run the checkers, and return each claim with its verdict and passages, in the order given."""
    verdicts: dict[int, Verdict] = {}
    still_open = list(cases)
    for checker in CHECKERS:
        found = {verdict.claim: verdict for verdict in await checker(context).check(still_open, documents)}
        undecided = []
        for case in still_open:
            verdict = found.get(case.claim.id)
            if verdict and (verdict.final or not case.doubts):  # one rule cannot lift another's doubt
                verdicts[verdict.claim] = verdict
            if not verdict or not verdict.final:
                doubt = [verdict.reason] if verdict and verdict.verdict == "unsupported" else []
                undecided.append(replace(case, doubts=[*case.doubts, *doubt]))
        still_open = undecided
    return [evidence_of(case, verdicts[case.claim.id]) for case in cases]


def evidence_of(case: Case, verdict: Verdict) -> Claim:
    """The claim as `evidence.json` has it. The judge's highlight wins over passages found by word."""
    main = max(case.readings, key=lambda reading: len(reading.in_passages), default=None)
    more = [
        it for reading in case.readings for it in (reading.elsewhere if reading is main else reading.best)
    ]
    passage = None
    if main and main.passage:
        passage = Passage(source=main.source, text=main.passage, location=main.location)
    focus = main.focus if main else ""
    if highlight := verdict.highlight:
        passage, focus = highlight.passage, highlight.focus
        pointed_to = {passage.source, *(it.source for it in highlight.elsewhere)}
        others = (it for it in case.readings if it.source not in pointed_to)
        more = [*highlight.elsewhere, *(piece for it in others for piece in it.best)]
    return Claim(
        id=case.claim.id,
        text=case.claim.text,
        sources=list(case.claim.sources),
        verdict=verdict.verdict,
        reason=verdict.reason,
        checked_by=verdict.checker,
        basis=verdict.basis,
        passage=passage.text if passage else "",
        passage_source=passage.source if passage else None,
        location=passage.location if passage else None,
        focus=focus or None,
        more_passages=more or None,
        columns=case.claim.columns,
    )
