"""The verdicts of a report that is being revised. Only what a change has touched gets a new one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from research_core.api.evidence import Claim
from research_core.report.mending import MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft
from research_core.report.revising.draft import PublishedDraft
from research_runner.agent.check import CheckedDraft, Checks, rejected
from research_runner.agent.refreshing import carry_over, conclusions, merging, new_text, withdrawals
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.agent.refreshing.revision import Revision, checked, has_failed, ids_of
from research_runner.agent.writing.drafts import Drafts
from research_runner.checks import chain, uncited
from research_runner.checks.checker import CheckContext
from research_runner.checks.judge import Judge
from research_runner.checks.numbers import NumbersAreThere
from research_runner.checks.words import WordsAreThere
from research_runner.journal.refreshing import Refreshing

UNJUDGED = "Its source has changed, and the judge gave no verdict on it."


class Rechecks:
    """Works out a revision's verdicts for any stage that asks, as `Checks` does for a new report."""

    def __init__(self, earlier: Earlier, checks: Checks, drafts: Drafts, *, has_judge: bool) -> None:
        self._earlier, self._checks, self._drafts, self._has_judge = earlier, checks, drafts, has_judge
        self._untouched: dict[int, Claim] = {}
        self._withdrawn: tuple[PublishedDraft, withdrawals.Closest] | None = None

    async def revise(self, context: CheckContext) -> Revision:
        """Apply the journal's replacements so far.

        Conclusions are checked once each failed fact has had one.
        """
        known, refreshing = context.journal.known, context.journal.known.refresh
        if not self._withdrawn:
            self._withdrawn = await withdrawals.replace_sources(
                self._earlier, known.citable, self._checks.finder
            )
        draft, withdrawn = self._withdrawn
        draft = merging.with_additions(draft, refreshing.additions, self._drafts, known)
        first, failed = await self._first(draft, withdrawn, refreshing, context)
        revision = await self._mended(draft, first, failed, withdrawn, context)
        if any(claim.id not in (known.mended or {}) for claim in failed):
            return revision
        if not (doubted := await self._doubted_conclusions(revision, context)):
            return revision
        return await self._mended(draft, first | doubted, [*failed, *doubted.values()], withdrawn, context)

    def rewordings(
        self, revision: Revision, refreshing: Refreshing, *, excluding: Iterable[Claim] = ()
    ) -> list[tuple[str, str]]:
        """The changes to check the conclusions against, including those that the last refresh left over."""
        own = revision.rewordings(self._earlier.draft, excluding=excluding)
        return list(dict.fromkeys([*refreshing.start.leftovers.changes, *own]))

    async def _first(
        self,
        draft: PublishedDraft,
        withdrawn: withdrawals.Closest,
        refreshing: Refreshing,
        context: CheckContext,
    ) -> tuple[dict[int, Claim], list[Claim]]:
        """The verdicts before any mending, and those of them that must be mended."""
        earlier, documents = self._earlier.claims, self._checks.document
        to_judge = {*withdrawn, *(id for reread in refreshing.rereads.values() for id in reread.touched)}
        if refreshing.baseline.is_refresh:
            to_judge |= {id for id, claim in earlier.items() if claim.awaits_judge}
        to_judge |= {it.id for it in draft.claims if it.id not in earlier}  # the additions
        verdicts = await self._judged({it: it.id for it in draft.claims if it.id in to_judge}, context)
        failing = set(refreshing.start.leftovers.unmended)
        for id, claim in verdicts.items():
            old = earlier.get(id)
            if id in withdrawn:
                verdicts[id] = withdrawals.strict_verdict(claim, earlier[id])
            elif old and self._has_judge and claim.checked_by != Judge.name and not _is_certain(claim, old):
                # Only the judge may change this verdict, so the next refresh asks it again.
                kept = carry_over.with_passages(old, claim) if has_failed(claim) or has_failed(old) else claim
                kept = await new_text.added_to_passages(kept, old, refreshing.rereads, documents)
                verdicts[id] = kept.model_copy(update={"unchecked": UNJUDGED, "awaits_judge": True})
                continue
            if id in withdrawn or not has_failed(old):  # a claim that had already failed is not mended again
                failing.add(id)
        untouched = [it for it in draft.statements if it.id in earlier and it.id not in to_judge]
        new = {it: earlier[it.id] for it in untouched if it.id not in self._untouched}
        self._untouched |= await carry_over.carried_over(new, documents)
        verdicts |= {it.id: self._untouched[it.id] for it in untouched}
        return verdicts, [
            verdicts[id] for id in draft.placed if id in failing and has_failed(verdicts.get(id))
        ]

    async def _mended(
        self,
        draft: PublishedDraft,
        first: dict[int, Claim],
        failed: list[Claim],
        withdrawn: withdrawals.Closest,
        context: CheckContext,
    ) -> Revision:
        """Apply the replacements that pass.

        A claim that still fails is marked, or dropped if new or withdrawn.
        """
        failing, earlier = ids_of(failed), self._earlier.claims
        to_drop = [id for id in failing if id in withdrawn or (id > 0 and id not in earlier)]
        without_a_source = [id for id in withdrawn if id not in first]
        dropped: dict[int, Draft | None] = dict.fromkeys([*to_drop, *without_a_source])
        # The writer's replacements are tried in their places, and those that fail too are taken out again.
        offered = self._checks.replacements(draft, (context.journal.known.mended or {}).keys() - failing)
        tried = MendedDraft(draft, dropped | offered)
        refused = rejected(checked(draft, failed), tried, await self._checked(tried, first, offered, context))
        accepted = {id: text for id, text in offered.items() if id not in refused}
        mended = MendedDraft(draft, dropped | accepted)
        final = await self._checked(mended, first, accepted, replace(context, model=None))
        return Revision(draft, first, failed, withdrawn, mended, {it.id or 0: it for it in final.claims})

    async def _checked(
        self, mended: MendedDraft, first: dict[int, Claim], replaced: Collection[int], context: CheckContext
    ) -> CheckedDraft:
        """What was `replaced` is judged anew, and the rest keeps its `first` verdict."""
        new = {it: mended.origins[it.id] for it in mended.statements if mended.origins[it.id] in replaced}
        verdicts = await self._judged({it: origin for it, origin in new.items() if it.is_cited}, context)
        unjudged = [it for it in new if it.id in verdicts and verdicts[it.id].verdict == "matched"]
        for it in mended.statements:
            if it not in new and (claim := first.get(mended.origins[it.id])):
                verdicts[it.id] = claim.model_copy(update={"id": it.id})
        if any(not it.is_cited for it in new):
            around = [it for it in mended.statements if it.is_cited or it in new]
            failed = [id for id, claim in verdicts.items() if has_failed(claim)]
            found = await uncited.check(around, failed, self._checks.finder, context)
            verdicts |= {claim.id or 0: claim for claim in found.failed}
            unjudged += found.unjudged
        return checked(mended, [verdicts[it.id] for it in mended.statements if it.id in verdicts], unjudged)

    async def _judged(self, claims: Mapping[DraftClaim, int], context: CheckContext) -> dict[int, Claim]:
        """Run the chain of checkers. `claims` maps each claim to the id of the one that it is or replaces."""
        rereads, documents, cases = context.journal.known.refresh.rereads, self._checks.document, []
        for case in await self._checks.cases(list(claims)):
            old = self._earlier.claims.get(claims[case.claim])
            cases.append(await new_text.added_to_case(case, old, rereads, documents) if old else case)
        return {
            claim.id or 0: claim.model_copy(
                update={"awaits_judge": (self._has_judge and claim.verdict == "matched") or None}
            )
            for claim in await chain.check(cases, documents, context)
        }

    async def _doubted_conclusions(self, revision: Revision, context: CheckContext) -> dict[int, Claim]:
        """Check the uncited and inferred statements, which may rest on a changed fact from any source."""
        if not (rewordings := self.rewordings(revision, context.journal.known.refresh)):
            return {}
        first, successors, earlier = revision.first, revision.successors(), self._earlier.claims
        candidates = [
            it
            for it in revision.draft.statements
            if successors[it.id] and it.id in revision.draft.placed and not has_failed(first.get(it.id))
            if not it.is_cited or (it.id in self._untouched and earlier[it.id].basis == "inferred")
        ]
        doubts = await conclusions.doubted(candidates, revision.holding(), rewordings, context)
        return {it.id: doubts[it.id].on(it, first.get(it.id)) for it in candidates if it.id in doubts}


def _is_certain(claim: Claim, old: Claim) -> bool:
    """Whether code's verdict is enough with no judge: a number or a quotation has left the page."""
    is_worked_out = claim.checked_by == NumbersAreThere.name and old.basis == "inferred"
    return has_failed(claim) and claim.checked_by != WordsAreThere.name and not is_worked_out
