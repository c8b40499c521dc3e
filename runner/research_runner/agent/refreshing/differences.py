"""List how a revised report differs from the earlier one, claim by claim."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from research_core.api.changes import Change, Quoted
from research_core.api.evidence import Claim, Source
from research_core.report.reader.claims import DraftClaim
from research_runner.agent.refreshing.earlier import Earlier, passages_of
from research_runner.agent.refreshing.revision import Revision, has_failed
from research_runner.journal.refresh_entries import Reread

_WITHDRAWN = "It cited a source that is now left out."


@dataclass(frozen=True)
class Differences:
    earlier: Earlier
    revision: Revision
    rereads: Mapping[int, Reread]
    sources: Mapping[int, Source]
    """The sources of the new report."""

    def __iter__(self) -> Iterator[Change]:
        """The changes, in the report's order. A change's `claim` is an id in the mended draft."""
        successors, known = self.revision.successors(), {it.id for it in self.earlier.draft.statements}
        failures = {claim.id: claim.reason for claim in self.revision.failed}
        for statement in self.revision.draft.statements:
            if statement.id not in known:
                yield from (
                    self._added(it) for it in successors[statement.id] if it.id in self.revision.final
                )
            elif change := self._of(statement, successors[statement.id], failures.get(statement.id, "")):
                yield change

    def _added(self, statement: DraftClaim) -> Change:
        passage = _quoted(self.revision.final[statement.id], self.sources)
        return Change(kind="added", claim=statement.id, after=statement.text, passage_after=passage)

    def _of(self, statement: DraftClaim, successors: list[DraftClaim], failure: str) -> Change | None:
        """How an earlier statement has changed, if it has. `failure` is why it had to be mended, or empty."""
        id, revision = statement.id, self.revision
        old, first = self.earlier.claims.get(id), revision.first.get(id)
        now = next((revision.final[it.id] for it in successors if it.id in revision.final), None)
        # The sources that have changed beside it, or else those that are left out.
        causes = {n for n, it in self.rereads.items() if id in it.touched}
        causes = causes or self.earlier.sources.keys() - self.sources
        change = Change(
            kind="changed",
            claim=now and now.id,
            before=statement.text,
            passage_before=old and _quoted(old, self.earlier.sources, causes, now or first),
            why=_WITHDRAWN if id in revision.withdrawn else failure or (now.reason if now else ""),
        )
        if not successors:
            if not (old or failure):  # a heading that went with its section
                return None
            closest = (
                _quoted(first, self.sources, causes, old) if first and id not in revision.withdrawn else None
            )
            return change.model_copy(update={"kind": "removed", "passage_after": closest})
        is_unsupported = has_failed(now)
        has_turned = has_failed(old) != is_unsupported
        is_rewritten = [(it.text, it.sources) for it in successors] != [(statement.text, statement.sources)]
        if is_rewritten or has_turned or id in revision.withdrawn:
            after = " ".join(it.text for it in successors)
            passage = now and _quoted(now, self.sources, causes, old)
            return change.model_copy(
                update={"after": after, "passage_after": passage, "is_unsupported": is_unsupported}
            )
        if why := self.unchecked(now):
            return Change(kind="unchecked", claim=change.claim, before=statement.text, why=why)
        return None

    def unchecked(self, claim: Claim | None) -> str:
        """Why this run could not check the claim, or empty if it could."""
        if claim is None or not self.rereads:
            return ""
        if claim.awaits_judge and claim.unchecked:
            return claim.unchecked
        lost = (it for source in claim.sources if (it := self.rereads.get(source)) and it.lost)
        return " ".join(f"Source {it.source} {_LOST[it.lost or '']}. {it.why}" for it in lost)


_LOST = {"gone": "is gone for good", "unreachable": "could not be read again"}


def _quoted(
    claim: Claim, sources: Mapping[int, Source], causes: Collection[int] = (), unlike: Claim | None = None
) -> Quoted | None:
    """The passage that best shows a change: short, from a source in `causes`, and not among `unlike`'s."""
    passages = [it for it in passages_of(claim) if it.source in sources]
    if passages and claim.focus and claim.focus in passages[0].text:
        passages.insert(0, passages[0].model_copy(update={"text": claim.focus}))
    passages = [it for it in passages if it.source in causes] or passages
    others = [it.text for it in passages_of(unlike)] if unlike else []
    telling = (it for it in passages if not any(it.text in other for other in others))
    if not (passage := next(telling, next(iter(passages), None))):
        return None
    source = sources[passage.source]
    return Quoted(
        source=source.id, url=source.url, title=source.title, text=passage.text, location=passage.location
    )
