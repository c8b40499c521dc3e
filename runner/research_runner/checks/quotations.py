"""Each quotation in a claim must be in one of its sources, unless it is a translation."""

import asyncio
from collections.abc import Sequence

from research_runner.checks import facts
from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents, by_source
from research_runner.checks.words import is_translated


class QuotationsAreThere(Checker):
    name = "quotations"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        quoting = [case for case in claims if case.facts.quotations and not is_translated(case)]
        missing = {case.claim.id: case.facts.quotations for case in quoting}
        for source, citing in by_source(quoting):
            if document := await documents(source):
                letters = await asyncio.to_thread(facts.letters, f"{document.title}\n{document.text}")
                for claim in (case.claim.id for case in citing):
                    missing[claim] = [text for text in missing[claim] if not facts.is_quoted(text, letters)]
        return [
            self.verdict(case, "unsupported", f"Quotations missing from {case.where}: {listed(quoted)}.")
            for case in quoting
            if (quoted := [f"“{text}”" for text in missing[case.claim.id]])
        ]
