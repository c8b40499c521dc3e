"""The stages of a refresh. They take the places of the agent's own, under the same names.

research   read the cited sources again, repeat the searches, and read their new results; no model
write      say what the new sources add
check      judge the claims that a change has touched, and then the conclusions that rest on them
revise     mend those that failed
publish    the whole report, and the list of its changes

A reissue reads nothing, so its first two have nothing to do.
"""

import asyncio
from dataclasses import dataclass, replace
from functools import cached_property, partial

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.text import counted
from research_runner.agent import mend
from research_runner.agent.check import Checks
from research_runner.agent.refreshing import additions, leads, merging, notices, publishing, withdrawals
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.agent.refreshing.rechecks import Rechecks
from research_runner.agent.refreshing.rereading import Rereading
from research_runner.agent.refreshing.revision import Revision, checked
from research_runner.agent.researching.tool_calls import ToolCalls
from research_runner.agent.seams import Seams
from research_runner.agent.writing.writer import Writer
from research_runner.assignment import Assignment
from research_runner.concurrency import all_or_none
from research_runner.errors import BudgetSpent, Draining, RunFailed
from research_runner.journal.entries import Mended
from research_runner.journal.refresh_entries import Outage
from research_runner.journal.refreshing import Refreshing
from research_runner.prompts import refreshing as prompts

_MOST_AT_ONCE = 6


@dataclass
class RefreshStages:
    task: Assignment
    seams: Seams
    calls: ToolCalls
    writer: Writer
    checks: Checks

    async def research(self) -> Stage:
        journal, tools = self.seams.journal, self.seams.tools
        await all_or_none([self._reread_all(), self.calls.answer(journal.known.shared)])
        if self.seams.ownership.stopping.is_set():
            raise Draining
        if self._so_far.baseline.is_refresh and self.seams.meter.seconds_left("research") <= 0:
            await self._stop(BudgetSpent("time"))
        elif found := leads.of_this_step(journal, self._so_far, tools):
            await journal.add("leads", found, f"found {counted(len(found.calls), 'new result')}")
            return "research"
        return "write"

    async def write(self) -> Stage:
        await self.seams.tools.aclose()
        known = self.seams.journal.known
        report = merging.with_additions(
            self._earlier.draft, self._so_far.additions, self.writer.drafts, known
        )
        try:
            if self._so_far.baseline.is_refresh:
                await additions.write(self.writer, self._so_far, report)
        except BudgetSpent as spent:
            await self._stop(spent)
        return "check"

    async def check(self) -> Stage:
        context = self.checks.context(self.seams.models.judge)
        revision = await self._rechecks.revise(context)
        for stop in context.stops:
            await self._stop(stop)
        return "revise" if self._to_mend(revision) else "publish"

    async def revise(self) -> Stage:
        journal, revision = self.seams.journal, await self._revision()
        claims = await withdrawals.with_closest_passages(
            self._to_mend(revision), revision.withdrawn, self.checks.document
        )
        preface = prompts.UPDATING
        # Once the facts have been mended, it is the conclusions that fail, and their writer must know why.
        if journal.known.mended is not None or self._so_far.start.leftovers.changes:
            changes = self._rechecks.rewordings(revision, self._so_far, excluding=claims)
            preface += f"\n\n{prompts.changes(changes)}"
        first = checked(revision.draft, revision.first.values())
        try:
            await mend.replace_claims(self.checks, self.writer, first, claims, preface=preface)
        except (BudgetSpent, RunFailed) as stop:
            await self._stop(stop)
            left = {claim.id or 0: None for claim in mend.not_yet_asked(journal, claims)}
            await journal.add(
                "unmended", Mended(claims=left), f"left {counted(len(left), 'claim')} unmended: {stop}"
            )
        return "check"

    async def publish(self) -> Stage:
        seams, revision = self.seams, await self._revision()
        changes = self._rechecks.rewordings(revision, self._so_far)
        await publishing.publish(self.task, seams.journal, seams.ownership, self._earlier, revision, changes)
        return "done"

    @property
    def _so_far(self) -> Refreshing:
        return self.seams.journal.known.refresh

    @cached_property
    def _as_published(self) -> Earlier:
        return Earlier.of(self._so_far.baseline)

    @cached_property
    def _earlier(self) -> Earlier:
        """The earlier report without the notices that research has outdated. Use it only after research."""
        earlier, known = self._as_published, self.seams.journal.known
        return replace(earlier, draft=notices.without_outdated(earlier.draft, self.task, known))

    @cached_property
    def _rechecks(self) -> Rechecks:
        return Rechecks(
            self._earlier, self.checks, self.writer.drafts, has_judge=bool(self.seams.models.judge)
        )

    async def _revision(self) -> Revision:
        return await self._rechecks.revise(self.checks.context(None))

    def _to_mend(self, revision: Revision) -> list[Claim]:
        return [claim for claim in revision.failed if claim.id not in (self.seams.journal.known.mended or {})]

    async def _stop(self, stop: BudgetSpent | RunFailed) -> None:
        if isinstance(stop, BudgetSpent):
            await self.seams.journal.add_budget_stop(stop)
        else:
            await self.seams.journal.add("outage", Outage(), f"went on without the model: {stop}")

    async def _reread_all(self) -> None:
        """Read each cited source again. Each is committed as it ends, so a crash repeats only the others."""
        seams, slots = self.seams, asyncio.Semaphore(_MOST_AT_ONCE)
        rereading = Rereading(self.task, seams.journal, seams.fetcher, seams.tools, seams.meter)

        async def reread(source: int, url: str) -> None:
            async with slots:
                await seams.ownership.confirm()
                if not seams.ownership.stopping.is_set():
                    await seams.journal.once(
                        f"reread/{source}", partial(rereading.reread, self._as_published, source, url)
                    )

        cited = self._as_published.cited if self._so_far.baseline.is_refresh else []
        waiting = set(cited) - self._so_far.rereads.keys()
        await all_or_none(
            reread(it.id, url) for url, it in seams.journal.known.sources.items() if it.id in waiting
        )
