"""Commit the report and its evidence."""

import logging

from research_core.api.reasons import Reason
from research_core.api.status import Stage
from research_core.store.thread import report
from research_core.text import one_line
from research_runner import evidence
from research_runner.agent import checking
from research_runner.agent.run import Run
from research_runner.agent.wording import counted

log = logging.getLogger(__name__)


async def publish(run: Run) -> Stage:
    final = await checking.final(run)
    reason, message = _outcome(run, final)
    # Pages that were read and not cited are listed too, so the numbers have no gaps.
    sources = [checking.saved_page(run, await run.transcript.page(url)).source() for url in run.notes.sources]
    markdown, found = evidence.publish(final.draft, final.claims, sources, notes=_notes(run, final))
    run.report = report.Report(
        markdown=markdown,
        evidence=found.model_dump_json(exclude_none=True, indent=1) + "\n",
        reason=reason,
        message=message,
        budget=run.hold.orders.budget,
    )
    await report.save(run.hold.database, run.hold.fence, run.report)
    log.info("step %d: %s", run.transcript.step, message)
    return "done"


def _outcome(run: Run, final: checking.Reviewed) -> tuple[Reason, str]:
    cited = counted(len(final.claims), "cited claim")
    claims = f"{len(final.failed)} of its {cited} {'is' if len(final.failed) == 1 else 'are'} unsupported."
    if not final.claims:
        claims = "It cites no source, so nothing in it was checked."
    elif not final.failed:
        claims = f"Its {cited} passed the checks."
    if cut := run.notes.cut:
        return (
            Reason.BUDGET_EXHAUSTED,
            f"The {cut.resource} budget ran out, so the report is partial. {claims}",
        )
    if final.text.cut_off:
        return Reason.REPORT_TRUNCATED, f"The model's output limit cut the report off; raise it. {claims}"
    return Reason.REPORT_READY, f"The report is ready. {claims}"


def _notes(run: Run, final: checking.Reviewed) -> str:
    """What a reader must know of this report's gaps, in the report itself."""
    notes, lines = run.notes, []
    if final.text.cut_off:
        lines.append("**This report was cut off before its end.**")
    if not final.claims:
        lines.append("**This report cites no source, so nothing in it was checked.**")
    if not final.text.by_model:
        lines.append(
            "**No budget was left to write with. These are passages of the sources, as they stand.**"
        )
    active = notes.active()
    if barren := [
        b.question for b in notes.branches if b.question and not notes.has_read(b) and b not in active
    ]:
        lines += ["**The research on these parts of the question read no page:**", _listed(barren)]
    if notes.cut:
        whole = notes.plan.questions if notes.plan else [one_line(run.prompt)]
        open_parts = [branch.question for branch in active if branch.question] or whole
        lines += [
            "## Unanswered",
            f"The {notes.cut.resource} budget ran out before the work on these was finished:",
            _listed(open_parts),
        ]
    return "\n\n".join(lines)


def _listed(questions: list[str]) -> str:
    return "\n".join(f"- {evidence.escape(question)}" for question in questions)
