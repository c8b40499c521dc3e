"""Take out the earlier report's notices of gaps that a refresh has filled."""

from research_core.report import pruning, tree
from research_core.report.revising.draft import PublishedDraft
from research_core.report.tree import Block, Report
from research_runner.agent import problems
from research_runner.agent.writing.notices import UNREAD
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge


def without_outdated(draft: PublishedDraft, task: Assignment, known: Knowledge) -> PublishedDraft:
    """Remove the sources that have now been read from the report's list of unread ones."""
    blocks = list(Report(sections=draft.sections).blocks())
    at = next((at for at, it in enumerate(blocks[:-1]) if it.prose() == UNREAD), None)
    if at is None or not known.refresh.baseline.is_refresh:
        return draft
    unread, items = {it.source for it in problems.of(task, known).unread}, blocks[at + 1].children
    left = [item for item in items if _named_in(item) in unread]
    if len(left) == len(items):
        return draft
    gone = {id for block in blocks[at : at + 2] for id in pruning.claims_in(block)}
    blocks[at : at + 2] = [blocks[at], blocks[at + 1].model_copy(update={"children": left})] if left else []
    gone -= {id for block in blocks for id in pruning.claims_in(block)}
    return PublishedDraft(
        tree.in_sections(blocks), {it.id: it for it in draft.statements if it.id not in gone}
    )


def _named_in(item: Block) -> str:
    return next((it.text for it in item.all_inlines() if it.kind == "code"), "")
