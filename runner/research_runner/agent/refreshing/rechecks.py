"""The verdicts of a report that is being revised. Only what a change has touched gets a new one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from research_core.api.evidence import Claim
from research_core.report.mending import MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft
from research_core.report.revising.draft import PublishedDraft
from research_runner.agent.check import CheckedDraft, Checks, rejected
from research_runner.agent.refreshing import additions, conclusions, standing
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.agent.writing.drafts import Drafts
from research_runner.checks import chain, readings
from research_runner.checks.checker import CheckContext
from research_runner.checks.judge import Judge
from research_runner.checks.numbers import NumbersAreThere
from research_runner.checks.uncited import Uncited
from research_runner.checks.words import WordsAreThere
from research_runner.journal.entries import Writing
from research_runner.journal.refreshing import Refreshing

UNJUDGED = "Its source has changed, and the judge gave no verdict on it."
_PUBLISHED = Writing(revision=False, text="")


@dataclass(frozen=True)
class Revision:
    draft: PublishedDraft
    """The earlier report with the additions, and with other sources in place of the excluded."""
    first: dict[int, Claim]
    """The verdicts on that draft, by id."""
    failed: list[Claim]
    """Those of them that must be mended."""
    recited: Collection[int]
    """Its claims that cited an excluded source."""
    mended: MendedDraft
    final: dict[int, Claim]
    """The verdicts on the mended draft, in its order."""

    @property
    def checked(self) -> CheckedDraft:
        return CheckedDraft(_PUBLISHED, self.draft, list(self.first.values()), [])

    def successors(self) -> dict[int, list[DraftClaim]]:
        """By each statement of the draft, what has become of it."""
        found: dict[int, list[DraftClaim]] = {it.id: [] for it in self.draft.statements}
        for statement in self.mended.statements:
            found[self.mended.origins[statement.id]].append(statement)
        return found


class Rechecks:
    """Each stage asks for the verdicts again. After a restart, the journal has the judge's."""

    def __init__(self, earlier: Earlier, checks: Checks, drafts: Drafts, *, has_judge: bool) -> None:
        self._earlier, self._checks, self._drafts, self._has_judge = earlier, checks, drafts, has_judge
        self._uncited = Uncited(checks.document)
        self._cases: dict[DraftClaim, readings.Case] = {}
        self._standing: dict[int, Claim] = {}

    async def revise(self, context: CheckContext) -> Revision:
        """As far as the journal's replacements go. The conclusions wait until the facts are settled."""
        known, refreshing = context.journal.known, context.journal.known.refresh
        draft, recited = await self._without_excluded(context)
        draft = additions.with_additions(draft, refreshing.additions, self._drafts, known)
        first, failed = await self._first(draft, recited, refreshing, context)
        revision = await self._mended(draft, first, failed, recited, context)
        if any(claim.id not in (known.mended or {}) for claim in failed):
            return revision
        if not (doubted := await self._doubted_conclusions(revision, context)):
            return revision
        return await self._mended(draft, first | doubted, [*failed, *doubted.values()], recited, context)

    def differences(self, revision: Revision, *, but_for: Sequence[Claim] = ()) -> list[tuple[str, str]]:
        """The words before and after of each statement that says something else now."""
        earlier, failed, pairs = {it.id for it in self._earlier.draft.statements}, _ids(revision.failed), []
        successors = revision.successors()
        for old in (it for it in revision.draft.statements if it.id not in _ids(but_for)):
            holding = (it for it in successors[old.id] if not _has_failed(revision.final.get(it.id)))
            pair = old.text if old.id in earlier else "", " ".join(it.text for it in holding)
            if (old.id in failed or old.id not in earlier or not successors[old.id]) and pair[0] != pair[1]:
                pairs.append(pair)
        return pairs

    async def _without_excluded(
        self, context: CheckContext
    ) -> tuple[PublishedDraft, dict[int, tuple[int, ...]]]:
        """And by each claim that lost a source, the others that it may rest on."""
        earlier, allowed = self._earlier, [it.id for it in context.journal.known.sources.values()]
        excluded = earlier.sources.keys() - set(allowed)
        citing = [it for it in earlier.draft.claims if excluded.intersection(it.sources)]
        left = {it.id: tuple(n for n in it.sources if n in allowed) for it in citing}
        closest = dict(zip(left, await self._uncited.closest(citing, allowed), strict=True))
        return earlier.draft.citing({id: own or closest[id][:1] for id, own in left.items()}), closest

    async def _first(
        self,
        draft: PublishedDraft,
        recited: dict[int, tuple[int, ...]],
        refreshing: Refreshing,
        context: CheckContext,
    ) -> tuple[dict[int, Claim], list[Claim]]:
        earlier = self._earlier.claims
        touched = {id for reread in refreshing.rereads.values() for id in reread.touched}
        touched |= {
            id for id, claim in earlier.items() if claim.awaits_judge and refreshing.baseline.is_refresh
        }
        open_claims = [
            it for it in draft.claims if it.id in touched or it.id in recited or it.id not in earlier
        ]
        verdicts, failed = await self._judged(open_claims, context), []
        for id, claim in verdicts.items():
            old = None if id in recited else earlier.get(id)
            if old and self._has_judge and claim.checked_by != Judge.name and not _is_certain(claim, old):
                kept = standing.with_passages(old, claim) if _has_failed(claim) or _has_failed(old) else claim
                verdicts[id] = kept.model_copy(update={"unchecked": UNJUDGED, "awaits_judge": True})
            elif _has_failed(claim) and not _has_failed(old) and id in draft.placed:
                failed.append(await self._with_other_support(claim, recited[id]) if id in recited else claim)
        for it in draft.statements:
            if it.id in earlier and it.id not in verdicts and it.id not in recited:
                if it.id not in self._standing:
                    self._standing[it.id] = await standing.carried_over(
                        earlier[it.id], it, self._checks.document
                    )
                verdicts[it.id] = self._standing[it.id]
        return verdicts, failed

    async def _with_other_support(self, claim: Claim, closest: tuple[int, ...]) -> Claim:
        """The writer is shown the sources of a failed claim's passages."""
        statement = DraftClaim(0, claim.text, tuple(n for n in closest if n not in claim.sources), (), None)
        (case,) = await readings.gather([statement], self._checks.document)
        more = [*(claim.more_passages or []), *(it for reading in case.readings for it in reading.best[:1])]
        reason = f"A source that it cited is withdrawn. {claim.reason}"
        return claim.model_copy(update={"more_passages": more, "reason": reason})

    async def _mended(
        self,
        draft: PublishedDraft,
        first: dict[int, Claim],
        failed: list[Claim],
        recited: Collection[int],
        context: CheckContext,
    ) -> Revision:
        """A claim whose mending fails is marked. One that is new, or lost its source, is dropped."""
        failing, earlier = _ids(failed), self._earlier.claims
        dropped: dict[int, Draft | None] = {
            id: None for id in failing if id in recited or (id > 0 and id not in earlier)
        }
        dropped |= {id: None for id in recited if id not in first}
        offered = self._checks.replacements(draft, (context.journal.known.mended or {}).keys() - failing)
        tried = MendedDraft(draft, dropped | offered)
        checked = await self._checked(tried, first, offered, context)
        refused = rejected(CheckedDraft(_PUBLISHED, draft, failed, []), tried, checked)
        accepted = {id: text for id, text in offered.items() if id not in refused}
        mended = MendedDraft(draft, dropped | accepted)
        final = await self._checked(mended, first, accepted, replace(context, model=None))
        return Revision(draft, first, failed, recited, mended, {it.id or 0: it for it in final.claims})

    async def _checked(
        self, mended: MendedDraft, first: dict[int, Claim], replaced: Collection[int], context: CheckContext
    ) -> CheckedDraft:
        new = [it for it in mended.statements if mended.origins[it.id] in replaced]
        verdicts = await self._judged([it for it in new if it.is_cited], context)
        unjudged = [it for it in new if it.id in verdicts and verdicts[it.id].verdict == "matched"]
        for it in mended.statements:
            if it not in new and (claim := first.get(mended.origins[it.id])):
                verdicts[it.id] = claim.model_copy(update={"id": it.id})
        if any(not it.is_cited for it in new):
            around = [it for it in mended.statements if it.is_cited or it in new]
            sources = [it.id for it in context.journal.known.sources.values()]
            failed = [id for id, claim in verdicts.items() if _has_failed(claim)]
            found = await self._uncited.check(around, failed, sources, context)
            verdicts |= {claim.id or 0: claim for claim in found.failed}
            unjudged += found.unjudged
        return CheckedDraft(
            _PUBLISHED, mended, [verdicts[it.id] for it in mended.statements if it.id in verdicts], unjudged
        )

    async def _judged(self, claims: Sequence[DraftClaim], context: CheckContext) -> dict[int, Claim]:
        keys, documents = [replace(claim, id=0) for claim in claims], self._checks.document
        new = list(dict.fromkeys(key for key in keys if key not in self._cases))
        self._cases |= zip(new, await readings.gather(new, documents), strict=True)
        cases = [replace(self._cases[key], claim=it) for key, it in zip(keys, claims, strict=True)]
        return {
            claim.id or 0: claim.model_copy(
                update={"awaits_judge": (self._has_judge and claim.verdict == "matched") or None}
            )
            for claim in await chain.check(cases, documents, context)
        }

    async def _doubted_conclusions(self, revision: Revision, context: CheckContext) -> dict[int, Claim]:
        """What cites nothing, or was inferred, may rest on a fact from any source."""
        if not (differences := self.differences(revision)):
            return {}
        first, successors, earlier = revision.first, revision.successors(), self._earlier.claims
        candidates = [
            it
            for it in revision.draft.statements
            if successors[it.id] and it.id in revision.draft.placed and not _has_failed(first.get(it.id))
            if not it.is_cited or (it.id in self._standing and earlier[it.id].basis == "inferred")
        ]
        holding = [it for it in revision.mended.statements if not _has_failed(revision.final.get(it.id))]
        doubts = await conclusions.doubted(candidates, holding, differences, context)
        return {
            it.id: (
                first.get(it.id) or Claim(id=it.id, text=it.text, verdict="unsupported", columns=it.columns)
            ).model_copy(
                update={
                    "verdict": "unsupported",
                    "basis": None,
                    "reason": doubt.reason,
                    "checked_by": doubt.checker,
                }
            )
            for it in candidates
            if (doubt := doubts.get(it.id))
        }


def _ids(claims: Sequence[Claim]) -> set[int]:
    return {claim.id or 0 for claim in claims}


def _has_failed(claim: Claim | None) -> bool:
    return claim is not None and claim.verdict == "unsupported"


def _is_certain(claim: Claim, old: Claim) -> bool:
    """Without the judge, only a number or a quotation that has left the page shows a change."""
    is_worked_out = claim.checked_by == NumbersAreThere.name and old.basis == "inferred"
    return _has_failed(claim) and claim.checked_by != WordsAreThere.name and not is_worked_out
