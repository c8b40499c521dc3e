"""Put the writer's additions into the report, each in the section where it belongs."""

from collections.abc import Sequence

from research_core.prose.scripts import fold
from research_core.report import pruning, tree
from research_core.report.mending import MendedDraft
from research_core.report.revising.draft import PublishedDraft
from research_core.report.tree import Block, Section
from research_runner.agent.writing.drafts import Drafts
from research_runner.journal.fold import Knowledge
from research_runner.journal.refresh_entries import Addition
from research_runner.passages import terms


def with_additions(
    report: PublishedDraft, additions: Sequence[Addition], drafts: Drafts, known: Knowledge
) -> PublishedDraft:
    """The report with each added claim that cites a new source, and that it does not already make."""
    for addition in additions:
        new = {source.id for url, source in known.sources.items() if url in addition.urls}
        draft, said = drafts.parse(addition.text), {terms(it.text) for it in report.statements}
        allowed, unwanted = set(known.citable), []
        for it in draft.statements:
            is_a_heading = not it.is_prose and not it.columns and not it.is_cited
            is_new = (
                new.intersection(it.sources) and allowed.issuperset(it.sources) and terms(it.text) not in said
            )
            unwanted += [] if is_new or is_a_heading else [it.id]
            said.add(terms(it.text))
        wanted = MendedDraft(draft, dict.fromkeys(unwanted))
        cited = {it.id for it in wanted.claims}
        for section in wanted.tree().sections:
            if blocks := [it for it in section.blocks if cited.intersection(pruning.claims_in(it))]:
                report = report.adding(_place(report, section), blocks, wanted.claims)
    return report


def _place(report: PublishedDraft, added: Section) -> int | Block:
    """Where an addition goes: the section that its heading names, a new one, or else the most similar."""
    names = {fold(heading_of(section)): at for at, section in reversed([*enumerate(report.sections)])}
    if added.heading and fold(heading_of(added)) in names:
        return names[fold(heading_of(added))]
    if not report.sections or (added.heading and added.heading.number != 1):
        return tree.heading(heading_of(added))
    own = terms(" ".join(block.prose() for block in added.blocks))
    shared = [len(own & terms(" ".join(it.prose() for it in section.blocks))) for section in report.sections]
    return shared.index(max(shared))


def heading_of(section: Section) -> str:
    return " ".join("".join(it.text for it in section.heading.inlines).split()) if section.heading else ""
