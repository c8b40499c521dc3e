"""Put a draft's claims through the chain of checkers."""

import logging
from dataclasses import dataclass

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.document import Document
from research_core.report.reader.draft import Draft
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
    draft: Draft
    claims: list[Claim]

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unsupported"]


class Checks:
    """Later stages ask for a draft's verdicts again. After a restart, the journal has the judge's."""

    def __init__(self, journal: Journal, drafts: Drafts) -> None:
        self._journal = journal
        self._drafts = drafts
        self._cases: dict[str, list[readings.Case]] = {}
        """By draft, since gathering is slow on large pages."""

    async def of(self, text: Manuscript, judge: Model | None = None) -> CheckedDraft:
        draft = self._drafts.parse(text.markdown)
        if text.markdown not in self._cases:
            self._cases[text.markdown] = await readings.gather(draft.claims, self._document)
        claims = await chain.check(
            self._cases[text.markdown], self._document, CheckContext(self._journal, judge)
        )
        return CheckedDraft(text.last_part, draft, claims)

    def first(self) -> Manuscript:
        text = manuscript(self._journal.known.writings, revision=False)
        assert text, "the write step commits a draft or fails"
        return text

    def revision(self) -> Manuscript | None:
        return manuscript(self._journal.known.writings, revision=True)

    async def _document(self, number: int) -> Document | None:
        urls = (source.url for source in self._journal.known.sources.values() if source.id == number)
        return await self._journal.document(url) if (url := next(urls, None)) else None


async def check(journal: Journal, checks: Checks, judge: Model | None) -> Stage:
    text = checks.revision() or checks.first()
    end = text.last_part
    is_discarded = end.revision and end.cut_off
    checked = await checks.of(text, judge if end.by_model and not is_discarded else None)
    claims = counted(len(checked.claims), "claim")
    log.info("step %d: checked %s, %d failed", journal.step, claims, len(checked.failed))
    is_final = end.revision or end.cut_off or not end.by_model
    return "publish" if is_final or (checked.claims and not checked.failed) else "revise"
