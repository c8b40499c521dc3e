"""What a reader must know of a report's gaps, said in the report itself."""

from collections.abc import Iterable, Iterator

from research_core.report import tree
from research_core.report.tree import Block
from research_core.text import counted, one_line
from research_runner.agent import problems
from research_runner.agent.check import CheckedDraft
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge

UNREAD = "These of the task's own sources were not read, or only in part:"
_OPENING = 70  # characters, by which a claim is named


def notices(task: Assignment, known: Knowledge, final: CheckedDraft, *, has_judge: bool) -> Iterator[Block]:
    if final.last_part.cut_off:
        yield _warning("This report was cut off before its end.")
    if unfinished := final.last_part.unfinished:
        yield _warning("The model did not finish these sections:")
        yield _listed(unfinished)
    if not final.draft.claims:
        yield _warning("This report cites no source, so nothing in it was checked.")
    if not final.last_part.by_model:
        yield _warning("No budget was left to write with. These are passages of the sources, as they stand.")
    elif has_judge:
        yield from _unjudged(final)
    if known.withheld:
        yield _warning("These pages were left out, because the model's content filter refused them:")
        yield tree.bullets(
            tree.paragraph(tree.Inline(kind="code", text=one_line(url, 2000))) for url in known.withheld
        )
    found = problems.of(task, known)
    if found.unread:
        yield _warning(UNREAD)
        yield tree.bullets(
            tree.paragraph(tree.Inline(kind="code", text=it.source), tree.Inline(text=f": {it.why}"))
            for it in found.unread
        )
    yield from map(_warning, found.warnings)
    active = [researcher for researcher in known.active() if researcher.round == 0]
    finished = [it for it in known.researchers if it.round == 0 and it not in active]
    if unread_parts := [it.question for it in finished if it.question and not known.has_read(it)]:
        yield _warning("The research on these parts of the question read no page:")
        yield _listed(unread_parts)
    if stop := known.budget_stop:
        whole = known.plan.questions if known.plan else [one_line(task.prompt)]
        yield tree.heading("Unanswered")
        yield tree.paragraph(
            tree.plain(f"The {stop.resource} budget ran out before the work on these was finished:")
        )
        yield _listed([researcher.question for researcher in active if researcher.question] or whole)


def _unjudged(final: CheckedDraft) -> Iterator[Block]:
    cited = [it for it in final.unjudged if it.is_cited]
    if cited and not any(claim.verdict == "supported" for claim in final.claims):
        yield _warning("No unmarked claim in this report was judged. They passed only the checks in code.")
        return
    if cited:
        yield _warning("These claims were not judged, and passed only the checks in code:")
        yield _listed(one_line(claim.text, _OPENING) for claim in cited)
    if uncited := len(final.unjudged) - len(cited):
        yield _warning(f"The judge did not look at {counted(uncited, 'sentence')} with no citation.")


def _warning(text: str) -> Block:
    return tree.paragraph(tree.plain(text, "strong"))


def _listed(texts: Iterable[str]) -> Block:
    return tree.bullets(tree.paragraph(tree.plain(text)) for text in texts)
