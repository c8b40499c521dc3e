"""Have the writer correct the claims that failed, once. Status calls this stage `revise`."""

import logging

from research_core.api.status import Stage
from research_core.report.writers import markdown
from research_core.text import one_line
from research_runner.agent import prompts
from research_runner.agent.check import CheckedDraft, Checks
from research_runner.agent.write import Writer
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Journal
from research_runner.model.size import shorten, tokens

log = logging.getLogger(__name__)


async def mend(journal: Journal, checks: Checks, writer: Writer) -> Stage:
    first = await checks.of(checks.first())
    draft = markdown.write(first.draft.tree())
    failures = "\n".join(f"- {one_line(claim.text)} ({claim.reason})" for claim in first.failed)

    def instructions(room: int) -> list[str]:
        # The sources matter more than the draft, which the model can write afresh.
        shown = draft if tokens(draft) < room // 3 else None
        return [prompts.revision(shown, shorten(failures or prompts.NO_CITATIONS, room // 5))]

    try:
        await writer.compose(instructions, revision=True)
    except (BudgetSpent, RunFailed) as stop:
        log.warning("The first draft stands: %s", stop)
    await journal.add("draft/0", Writing(revision=True, text=""), "made no revision")  # unless it made one
    return "check"


async def better_draft(checks: Checks) -> CheckedDraft:
    """The revision, unless it is incomplete or worse than the first draft."""
    first, revision = await checks.of(checks.first()), checks.revision()
    if not revision or not revision.markdown or revision.last_part.cut_off:
        return first
    second = await checks.of(revision)
    is_better = second.claims and (not first.claims or len(second.failed) <= len(first.failed))
    return second if is_better else first
