"""Check a draft: its cited claims by the chain of checkers, and then what cites nothing."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.document import Document
from research_core.report.mending import ClaimTexts, MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft, DraftLike
from research_core.text import counted
from research_runner.agent.writing.drafts import Drafts, Manuscript, manuscript
from research_runner.checks import chain, readings, uncited
from research_runner.checks.checker import CheckContext, Highlight, Place
from research_runner.checks.finder import SourceFinder
from research_runner.checks.judge import Judge
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Journal
from research_runner.model.model import Model
from research_runner.passages import terms

log = logging.getLogger(__name__)

# A sentence with these shares of a failed claim's words may be, or surely is, that claim again.
_ALIKE, _THE_SAME = 0.7, 0.9


@dataclass(frozen=True)
class CheckedDraft:
    last_part: Writing
    draft: DraftLike
    claims: list[Claim]
    """The cited claims and the uncited statements that failed, in the order of the text."""
    unjudged: list[DraftClaim]
    """The statements that passed the checks in code, and got no verdict from the judge."""

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unsupported"]

    @property
    def to_mend(self) -> list[Claim]:
        """The failed claims, less the uncited ones that only code failed.

        Code cannot tell an invented number from advice or a worked example, so those are only marked.
        """
        return [it for it in self.failed if (it.id or 0) > 0 or it.checked_by == Judge.name]


class Checks:
    """Works out a draft's verdicts for any stage that asks.

    It calls the judge only when given its model. Otherwise it uses the verdicts in the journal.
    """

    def __init__(self, journal: Journal, drafts: Drafts) -> None:
        self._journal = journal
        self._drafts = drafts
        self.finder = SourceFinder(self.document)
        self._cases: dict[DraftClaim, readings.Case] = {}
        """A cache, by claim without its id, because gathering is slow on large pages."""
        self._highlights: dict[tuple[Place, ...], Highlight | None] = {}
        self._last: Document | None = None

    def first(self) -> Manuscript | None:
        """The first draft, if one has been written."""
        return manuscript(self._journal.known.writings, revision=False)

    async def of_first(self, judge: Model | None = None) -> CheckedDraft:
        text = self.first()
        assert text, "the write step commits a draft or fails"
        end = text.last_part
        return await self._of(self._drafts.parse(text.markdown), end, judge if end.by_model else None)

    async def final(self, judge: Model | None = None) -> CheckedDraft:
        """The draft to publish: the first with each replacement that passes, or a better rewrite."""
        first, known = await self.of_first(), self._journal.known
        if known.mended:
            tried = self._mended(first.draft, ())
            refused = rejected(first, tried, await self._of(tried, first.last_part, judge, first))
            return await self._of(self._mended(first.draft, refused), first.last_part, None, first)
        revision = manuscript(known.writings, revision=True)
        if not revision or not revision.markdown or revision.last_part.cut_off:
            return first
        second = await self._of(self._drafts.parse(revision.markdown), revision.last_part, judge)
        is_better = not first.draft.claims or len(second.failed) <= len(first.failed)
        return second if second.draft.claims and is_better else first

    def context(self, judge: Model | None) -> CheckContext:
        return CheckContext(
            self._journal, judge, self._journal.known.prompt or "", highlights=self._highlights
        )

    async def cases(self, claims: Sequence[DraftClaim]) -> list[readings.Case]:
        keys = [replace(claim, id=0) for claim in claims]
        new = list(dict.fromkeys(key for key in keys if key not in self._cases))
        self._cases |= zip(new, await readings.gather(new, self.document), strict=True)
        return [replace(self._cases[key], claim=it) for key, it in zip(keys, claims, strict=True)]

    async def document(self, number: int) -> Document | None:
        if not (url := self._journal.known.url_of(number)):
            return None
        # Claims in a row mostly cite the same source. Documents are large, so only that one is kept.
        if not (self._last and self._last.url == url):
            self._last = await self._journal.document(url)
        return self._last

    def replacements(self, first: DraftLike, excluding: Collection[int]) -> dict[int, Draft | None]:
        """The writer's replacements that fit their places, by claim id. None removes the claim."""
        texts, sources = ClaimTexts(first), self._drafts.sources()
        replacements: dict[int, Draft | None] = {}
        for claim, text in (self._journal.known.mended or {}).items():
            replacement = texts.replacement(claim, text, sources) if text else None
            is_usable = replacement and (replacement.claims or claim < 0)  # dropping a citation mends nothing
            if claim not in excluding and (is_usable or text == ""):
                replacements[claim] = replacement
        return replacements

    def _mended(self, first: DraftLike, excluding: Collection[int]) -> MendedDraft:
        mended = MendedDraft(first, self.replacements(first, excluding))
        return mended if mended.claims else MendedDraft(first, {})

    async def _of(
        self, draft: DraftLike, last_part: Writing, judge: Model | None, unmended: CheckedDraft | None = None
    ) -> CheckedDraft:
        context, cases = self.context(judge), await self.cases(draft.claims)
        found = {claim.id: claim for claim in await chain.check(cases, self.document, context)}
        # A draft that cites nothing is written again, or published under a warning.
        statements = draft.statements if draft.claims and last_part.by_model else []
        failed = {number for number, claim in found.items() if claim.verdict == "unsupported"}
        again = _to_judge_again(unmended, found.values()) if unmended else set()
        findings = await uncited.check(statements, failed, self.finder, context, again=again)
        found |= {claim.id: claim for claim in findings.failed}
        matched = [it for it in draft.claims if found[it.id].verdict == "matched"]
        unjudged = [*matched, *(it for it in findings.unjudged if it.id not in found)]
        return CheckedDraft(
            last_part, draft, [found[it.id] for it in draft.statements if it.id in found], unjudged
        )


def _to_judge_again(unmended: CheckedDraft, cited: Iterable[Claim]) -> set[str]:
    """The uncited statements that failed, if mending has since supplied a premise that they may rest on."""
    stood = {claim.text for claim in unmended.claims if claim.verdict != "unsupported"}
    if all(claim.verdict == "unsupported" or claim.text in stood for claim in cited):
        return set()
    return {claim.text for claim in unmended.failed if not claim.sources and claim.checked_by == Judge.name}


def rejected(first: CheckedDraft, tried: MendedDraft, checked: CheckedDraft) -> set[int]:
    """The ids of the claims whose replacements failed too, or only repeat the claim that failed."""
    refused = {tried.origins[claim.id or 0] for claim in checked.failed}
    failed, unjudged = {claim.id: claim for claim in first.failed}, set(checked.unjudged)
    for statement in tried.statements:
        if not (old := failed.get(origin := tried.origins[statement.id])):
            continue
        own, new = terms(old.text), terms(statement.text)
        kept, is_judged = len(own & new) / max(len(own), 1), statement not in unjudged
        if origin > 0 and not statement.is_cited:
            # Code cannot check a clause that was split off the claim without its citation.
            is_back = kept >= _THE_SAME if is_judged else len(own & new) >= _ALIKE * min(len(own), len(new))
        else:
            is_back = not is_judged and old.checked_by == Judge.name and kept >= _ALIKE
        if is_back:
            refused.add(origin)
    return refused


async def check(journal: Journal, checks: Checks, judge: Model | None) -> Stage:
    known = journal.known
    is_mended = known.mended is not None or any(writing.revision for writing in known.writings)
    checked = await (checks.final(judge) if is_mended else checks.of_first(judge))
    claims, end = counted(len(checked.claims), "claim"), checked.last_part
    log.info("step %d: checked %s, %d failed", journal.step, claims, len(checked.failed))
    is_final = is_mended or end.cut_off or not end.by_model
    return "publish" if is_final or (checked.draft.claims and not checked.to_mend) else "revise"
