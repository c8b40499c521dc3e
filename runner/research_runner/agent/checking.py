"""Check a draft's claims against the saved pages, and have the failed ones revised once."""

import asyncio
import logging
from dataclasses import dataclass

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.store.thread.records import PageRow
from research_core.text import one_line
from research_runner import evidence
from research_runner.agent import judging, prompts
from research_runner.agent.entries import Writing
from research_runner.agent.run import Run
from research_runner.agent.wording import counted
from research_runner.agent.writing import Text, compose, drafted
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.model.request import shorten, tokens

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reviewed:
    text: Text
    draft: evidence.Draft
    claims: list[Claim]

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unsupported"]


async def check(run: Run) -> Stage:
    revision = drafted(run.notes.writings, revision=True)
    text = revision or _first(run)
    is_discarded = revision and revision.cut_off
    if run.profile.citations.judge and text.by_model and not is_discarded:
        await judging.judge(run, (await _check_in_code(run, text))[1])
    reviewed = await _review(run, text)
    claims = counted(len(reviewed.claims), "claim")
    log.info("step %d: checked %s, %d failed", run.transcript.step, claims, len(reviewed.failed))
    is_final = revision or text.cut_off or not text.by_model
    return "publish" if is_final or (reviewed.claims and not reviewed.failed) else "revise"


async def revise(run: Run) -> Stage:
    first = await _review(run, _first(run))
    failures = "\n".join(f"- {one_line(claim.text)} ({claim.reason})" for claim in first.failed)

    def instructions(room: int) -> list[str]:
        # The sources matter more than the draft, which the model can write afresh.
        draft = first.draft.markdown if tokens(first.draft.markdown) < room // 3 else None
        return [prompts.revision(draft, shorten(failures or prompts.NO_CITATIONS, room // 5))]

    try:
        await compose(run, instructions, revision=True)
    except (BudgetSpent, RunFailed) as stop:
        log.warning("The first draft stands: %s", stop)
    if not run.transcript.current:
        await run.transcript.commit(Writing(revision=True, text=""), "made no revision")
    return "check"


async def final(run: Run) -> Reviewed:
    """The revision, unless it is incomplete or worse than the first draft."""
    first = await _review(run, _first(run))
    revision = drafted(run.notes.writings, revision=True)
    if not revision or not revision.markdown or revision.cut_off:
        return first
    second = await _review(run, revision)
    return (
        second if second.claims and (not first.claims or len(second.failed) <= len(first.failed)) else first
    )


def saved_page(run: Run, row: PageRow) -> evidence.SavedPage:
    number = run.notes.sources[row.url].id
    return evidence.SavedPage(number, row.url, row.title, row.text, row.fetched_at, row.sha256)


def _first(run: Run) -> Text:
    text = drafted(run.notes.writings, revision=False)
    assert text, "the write step commits a draft or fails"
    return text


async def _review(run: Run, text: Text) -> Reviewed:
    draft, checks = await _check_in_code(run, text)
    known = judging.verdicts(run)
    return Reviewed(text, draft, [judging.judged(checked, known) for checked in checks])


async def _check_in_code(run: Run, text: Text) -> tuple[evidence.Draft, list[evidence.Checked]]:
    loop, notes = asyncio.get_running_loop(), run.notes
    urls = {source.id: source.url for source in notes.sources.values()}

    def load(number: int) -> evidence.SavedPage | None:
        if number not in urls:
            return None
        return saved_page(
            run, asyncio.run_coroutine_threadsafe(run.transcript.page(urls[number]), loop).result()
        )

    def work() -> tuple[evidence.Draft, list[evidence.Checked]]:
        draft = evidence.parse(text.markdown, notes.source_ids())
        return draft, evidence.check(draft, load)

    if text.markdown not in run.checks:
        # In a thread, so that the heartbeat goes on over large pages.
        run.checks[text.markdown] = await asyncio.to_thread(work)
    return run.checks[text.markdown]
