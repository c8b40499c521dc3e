"""A model decides whether each claim's sources back it, and code confirms the sentences that it points to.

A claim that fails gets a second look at more of its pages, since most false alarms come from a passage that
was not shown.
"""

from collections.abc import Mapping, Sequence

from research_runner.checks import batches, dispatch, looks, numbers, sentences
from research_runner.checks.checker import Checker, Verdict
from research_runner.checks.dispatch import SECOND_LOOK, fingerprint
from research_runner.checks.readings import Case, Documents
from research_runner.journal.entries import Judgement
from research_runner.model.model import Model


class Judge(Checker):
    """A claim that gets no verdict here keeps the one from code, so a failing judge loses no report."""

    name = "judge"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        # Claims on one source go together, so that it is loaded once and its passages are sent once.
        claims = sorted(claims, key=lambda it: it.claim.sources)
        if model := self.context.model:
            await self._look_twice(model, claims, documents)
        known, verdicts = dispatch.judgements(self.context.journal), []
        for case in claims:
            key = fingerprint(case.claim)
            if judgement := known.get(key + SECOND_LOOK) or known.get(key):
                verdicts.append(await self._verdict(case, judgement, documents))
        return verdicts

    async def _look_twice(self, model: Model, claims: Sequence[Case], documents: Documents) -> None:
        journal = self.context.journal
        cases = {fingerprint(it.claim): it for it in claims}
        new = {key: case for key, case in cases.items() if key not in journal.known.judgements}
        await self._ask(model, new, looks.first(list(new.values()), journal.known, model), documents, "claim")

        said = dispatch.judgements(journal)
        failed = {key: it for key in new if (it := said.get(key)) and not it.supported}
        doubted = {key + SECOND_LOOK: new[key] for key in failed}
        reasons = [it.reason for it in failed.values()]
        wanted = await looks.second(list(doubted.values()), reasons, documents, journal.known, model)
        await self._ask(model, doubted, wanted, documents, "doubted claim")

    async def _ask(
        self,
        model: Model,
        cases: Mapping[str, Case],
        wanted: Sequence[looks.Wanted],
        documents: Documents,
        what: str,
    ) -> None:
        shown = dict(zip(cases, zip(cases.values(), wanted, strict=True), strict=True))

        async def batch_of(keys: Sequence[str], room: int) -> batches.ClaimBatch:
            waiting, is_last = [shown[key] for key in keys], keys[0].endswith(SECOND_LOOK)
            return await batches.fitting(
                waiting, self.context.question, documents, model, room, is_last_look=is_last
            )

        await dispatch.ask_about(self.context, list(cases), batch_of, what=what)

    async def _verdict(self, case: Case, judgement: Judgement, documents: Documents) -> Verdict:
        claim, basis = case.claim, judgement.basis or "stated"
        if not judgement.supported:
            return self.verdict(case, "unsupported", judgement.reason or "The judge found it unsupported.")
        if numbers.missing(claim, case.facts.numbers, case.on_pages, self.context.question):
            basis = "inferred"  # whatever the judge says, no page states that number
        reason = judgement.reason or "The judge found it supported."
        places, highlights = tuple(judgement.evidence), self.context.highlights
        if places not in highlights:
            highlights[places] = await sentences.highlight(places, documents)
        highlight = highlights[places]
        return Verdict(claim.id, "supported", reason, self.name, basis=basis, highlight=highlight)
