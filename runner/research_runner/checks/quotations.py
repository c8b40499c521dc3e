"""Each quotation in a claim must be in one of its sources, unless it is a translation."""

import asyncio
import re
from collections.abc import Sequence

from research_core.prose.scripts import length_in_words
from research_runner.checks import facts
from research_runner.checks.checker import Checker, Verdict, listed
from research_runner.checks.readings import Case, Documents, by_source
from research_runner.checks.words import is_translated

_LONGEST_TERM = 3  # in words
_SPEECH = re.compile(r"\b(?:sa(?:id|ys?)|told|wr(?:ote|ites)|stat(?:ed|es)|declared|according|quot\w+)\b")
_NEGATION = re.compile(r"\b(?:no|not|cannot|without)\b|n['’]t\b", re.IGNORECASE)


class QuotationsAreThere(Checker):
    name = "quotations"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        quoting = [case for case in claims if case.facts.quotations and not is_translated(case)]
        missing = {
            case.claim.id: [it for it in case.facts.quotations if not _is_term(it, case)] for case in quoting
        }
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


def _is_term(quotation: str, case: Case) -> bool:
    """Whether it is a short phrase that no one is said to have spoken, whose words are in the passages.

    Such a phrase may be inflected or reordered, so it need not be on the page letter for letter.
    """
    words = facts.key_words(quotation).keys()
    return (
        length_in_words(quotation) <= _LONGEST_TERM
        and len(words) > 1
        and any(words <= reading.in_passages for reading in case.readings)
        and not _SPEECH.search(case.claim.text)
        and not _NEGATION.search(quotation)
    )
