"""Put a draft's claims through the chain of checkers."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.document import Document
from research_core.report.mending import ClaimTexts, MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import Draft, DraftLike
from research_runner.agent.drafts import Drafts, Manuscript, manuscript
from research_runner.checks import chain, readings
from research_runner.checks.checker import CheckContext
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Journal
from research_runner.model.model import Model
from research_runner.wording import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckedDraft:
    last_part: Writing
    draft: DraftLike
    claims: list[Claim]

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unsupported"]


class Checks:
    """Later stages ask for a draft's verdicts again. After a restart, the journal has the judge's."""

    def __init__(self, journal: Journal, drafts: Drafts) -> None:
        self._journal = journal
        self._drafts = drafts
        self._cases: dict[DraftClaim, readings.Case] = {}
        """By each claim without its id, since gathering is slow on large pages."""

    def first(self) -> Manuscript | None:
        return manuscript(self._journal.known.writings, revision=False)

    async def of_first(self, judge: Model | None = None) -> CheckedDraft:
        text = self.first()
        assert text, "the write step commits a draft or fails"
        return await self._of(
            self._drafts.parse(text.markdown), text.last_part, judge if text.last_part.by_model else None
        )

    async def final(self, judge: Model | None = None) -> CheckedDraft:
        """The first draft with each replacement that passes, or else its rewriting if that is better."""
        first, known = await self.of_first(), self._journal.known
        if known.mended:
            tried = self._mended(first.draft, ())
            failed = (await self._of(tried, first.last_part, judge)).failed
            kept = self._mended(first.draft, {tried.origins[claim.id or 0] for claim in failed})
            return await self._of(kept, first.last_part, None)
        revision = manuscript(known.writings, revision=True)
        if not revision or not revision.markdown or revision.last_part.cut_off:
            return first
        second = await self._of(self._drafts.parse(revision.markdown), revision.last_part, judge)
        is_better = second.claims and (not first.claims or len(second.failed) <= len(first.failed))
        return second if is_better else first

    def _mended(self, first: DraftLike, but_for: Collection[int]) -> MendedDraft:
        texts, sources = ClaimTexts(first), self._drafts.sources()
        replacements: dict[int, Draft | None] = {}
        for claim, text in (self._journal.known.mended or {}).items():
            replacement = texts.replacement(claim, text, sources) if text else None
            if claim not in but_for and (replacement or text == ""):
                replacements[claim] = replacement
        mended = MendedDraft(first, replacements)
        return mended if mended.claims else MendedDraft(first, {})

    async def _of(self, draft: DraftLike, last_part: Writing, judge: Model | None) -> CheckedDraft:
        keys = [replace(claim, id=0) for claim in draft.claims]
        new = list(dict.fromkeys(key for key in keys if key not in self._cases))
        self._cases |= zip(new, await readings.gather(new, self._document), strict=True)
        cases = [
            replace(self._cases[key], claim=claim) for key, claim in zip(keys, draft.claims, strict=True)
        ]
        claims = await chain.check(cases, self._document, CheckContext(self._journal, judge))
        return CheckedDraft(last_part, draft, claims)

    async def _document(self, number: int) -> Document | None:
        urls = (source.url for source in self._journal.known.sources.values() if source.id == number)
        return await self._journal.document(url) if (url := next(urls, None)) else None


async def check(journal: Journal, checks: Checks, judge: Model | None) -> Stage:
    known = journal.known
    is_mended = known.mended is not None or any(writing.revision for writing in known.writings)
    checked = await (checks.final(judge) if is_mended else checks.of_first(judge))
    claims, end = counted(len(checked.claims), "claim"), checked.last_part
    log.info("step %d: checked %s, %d failed", journal.step, claims, len(checked.failed))
    is_final = is_mended or end.cut_off or not end.by_model
    return "publish" if is_final or (checked.claims and not checked.failed) else "revise"
