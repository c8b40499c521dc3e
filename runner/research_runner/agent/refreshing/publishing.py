"""Commit the revised report, with its evidence and the list of its changes."""

from collections import Counter
from datetime import date

from research_core.api.changes import Change, Changes, LostSource
from research_core.api.evidence import Claim, Source
from research_core.api.reasons import Reason
from research_core.api.status import ChangeCounts
from research_core.report import changes as listing
from research_core.report import publishing, tree
from research_core.report.mending import MendedDraft
from research_core.report.revising import spelling
from research_core.report.writers import markdown
from research_core.text import counted, one_line
from research_runner.agent.publish import save, sources_of
from research_runner.agent.refreshing.differences import Differences
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.agent.refreshing.revision import Revision, has_failed, ids_of
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal
from research_runner.journal.refresh_entries import Leftovers, Refreshed
from research_runner.journal.refreshing import Refreshing
from research_runner.ownership import Ownership

_NOTHING_LEFT = "No claim of this report has a source any more."


async def publish(
    task: Assignment,
    journal: Journal,
    ownership: Ownership,
    earlier: Earlier,
    revision: Revision,
    reworded: list[tuple[str, str]],
) -> None:
    """Save the report. `reworded` has the words before and after of each claim that has changed."""
    known, refreshing, mended = journal.known, journal.known.refresh, revision.mended
    sources = {it.id: _with_loss(it, earlier, refreshing, task.today) for it in await sources_of(journal)}
    differences = Differences(earlier, revision, refreshing.rereads, sources)
    claims = [_with_unchecked(claim, differences, refreshing) for claim in revision.final.values()]
    is_emptied = earlier.draft.claims and not mended.claims
    notices = [tree.paragraph(tree.plain(_NOTHING_LEFT, "strong"))] if is_emptied else []
    text, evidence = publishing.publish(mended, claims, list(sources.values()), notices=notices)
    text, evidence = spelling.as_published(text, evidence, earlier.publication)

    ids = {claim.id: position for position, claim in enumerate(claims, 1)}
    listed = [change.model_copy(update={"claim": ids.get(change.claim)}) for change in differences]
    changes = _changes(listed, claims, sources, earlier, refreshing, task.today)
    uncited = max(earlier.publication.evidence.uncited + mended.uncited - earlier.draft.uncited, 0)
    evidence = evidence.model_copy(update={"changes": changes, "uncited": uncited})
    reason, message = _outcome(known, changes, claims)

    failed = [claim.id or 0 for claim in claims if claim.verdict == "unsupported"]
    sound = markdown.write(MendedDraft(mended, dict.fromkeys(failed)).tree())
    left = (
        _leftovers(revision, earlier, sources, reworded, known) if refreshing.was_cut_short else Leftovers()
    )
    await journal.add("refreshed", Refreshed(text=sound, leftovers=left), message)
    await save(journal, ownership, text, evidence, reason, message)


def _leftovers(
    revision: Revision,
    earlier: Earlier,
    sources: dict[int, Source],
    reworded: list[tuple[str, str]],
    known: Knowledge,
) -> Leftovers:
    """The work that was left undone. The next refresh will find the sources unchanged, so it must be told."""
    failed, successors = ids_of(revision.failed), revision.successors()
    unmended = [
        position if claim.sources else -position
        for position, claim in enumerate(revision.final.values(), 1)
        if has_failed(claim) and revision.mended.origins[claim.id or 0] in failed
    ]
    dropped = (it for it in revision.draft.claims if it.id not in earlier.claims and not successors[it.id])
    cited = {sources[number].url for it in dropped for number in it.sources}
    documents = [url for url in known.refresh.new_documents if url in cited]
    return Leftovers(unmended=unmended, changes=reworded, documents=documents)


def _with_loss(source: Source, earlier: Earlier, refreshing: Refreshing, today: date) -> Source:
    """Mark a source as lost, and since when. A reissue reads nothing, so it keeps the earlier mark."""
    old, reread = earlier.sources.get(source.id), refreshing.rereads.get(source.id)
    lost = reread.lost if reread else old and old.lost
    since = old.lost_since if old and old.lost == lost else today
    return source.model_copy(update={"lost": lost, "lost_since": since}) if lost else source


def _with_unchecked(claim: Claim, differences: Differences, refreshing: Refreshing) -> Claim:
    if not refreshing.baseline.is_refresh:
        return claim
    return claim.model_copy(update={"unchecked": differences.unchecked(claim) or None})


def _changes(
    listed: list[Change],
    claims: list[Claim],
    sources: dict[int, Source],
    earlier: Earlier,
    refreshing: Refreshing,
    today: date,
) -> Changes:
    lost = []
    for old in (earlier.sources[number] for number in earlier.cited):
        new, reread = sources.get(old.id), refreshing.rereads.get(old.id)
        if new is None:
            lost.append(
                LostSource(source=old.id, url=old.url, title=old.title, state="excluded", since=today)
            )
        elif reread and reread.lost:
            lost.append(
                LostSource(
                    source=new.id,
                    url=new.url,
                    title=new.title,
                    state=reread.lost,
                    why=reread.why,
                    since=new.lost_since or today,
                    is_news=old.lost != reread.lost,
                )
            )
    unchecked = [claims[it.claim - 1] for it in listed if it.kind == "unchecked" and it.claim]
    return Changes(
        earlier_task=refreshing.baseline.task,
        is_refresh=refreshing.baseline.is_refresh,
        counts=ChangeCounts(**Counter(str(change.kind) for change in listed)),
        claims=listed,
        sources=lost,
        sources_read=sum(not reread.lost for reread in refreshing.rereads.values()),
        new_sources=len(refreshing.new_documents),
        unjudged=sum(bool(claim.awaits_judge) for claim in unchecked),
        failed_searches=sorted(refreshing.failed_searches),
    )


def _outcome(known: Knowledge, changes: Changes, claims: list[Claim]) -> tuple[Reason, str]:
    details = listing.summary(changes)
    if failed := sum(claim.verdict == "unsupported" for claim in claims):
        details += (
            f" {failed} of its {counted(len(claims), 'claim')} {'is' if failed == 1 else 'are'} unsupported."
        )
    if stop := known.budget_stop:
        partial = f"The {stop.resource} budget ran out before all was checked; retry with more. {details}"
        return Reason.BUDGET_EXHAUSTED, one_line(partial, 1000)
    reason = Reason.REPORT_READY if changes.counts.in_words() else Reason.NOTHING_CHANGED
    return reason, f"Compared with {changes.earlier_task}. {details}"
