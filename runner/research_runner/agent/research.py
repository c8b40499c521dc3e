"""The research stage: each researcher takes turns and has its calls answered, at its own pace.

A step ends, and so makes a checkpoint, as soon as any researcher has finished a turn or a turn's calls. The
others' work goes on in the background, and is committed in whichever step it ends in. A checkpoint thus
stands for every researcher's position: all the entries up to its step.
"""

import asyncio
from typing import Self

from research_core.api.status import Stage
from research_runner.agent.researching.tool_calls import ToolCalls
from research_runner.agent.researching.turns import Turns
from research_runner.errors import BudgetSpent, Draining
from research_runner.journal.entries import BudgetStop, Result, Turn
from research_runner.journal.journal import Journal
from research_runner.journal.researcher import Researcher


class Research:
    """Runs the researchers. Leaving the context cancels their work in flight, or on a drain waits for it."""

    def __init__(self, journal: Journal, turns: Turns, calls: ToolCalls, stopping: asyncio.Event) -> None:
        self._journal = journal
        self._turns = turns
        self._calls = calls
        self._stopping = stopping
        self._running: dict[int, asyncio.Task[None]] = {}
        """The work in flight, by researcher id."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if not isinstance(error, Draining):  # a drain lets calls finish, since they are paid for
            for work in self._running.values():
                work.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def step(self) -> Stage:
        journal, running = self._journal, self._running
        if journal.is_behind:
            return "research"  # to start anything now would repeat what the next step already holds
        if journal.in_step(BudgetStop):
            return "write"
        stopped: dict[int, BudgetSpent] = {}
        while True:
            self._collect(stopped)
            moved = {it.researcher for it in journal.in_step(Turn)}
            moved |= {it.researcher for it in journal.in_step(Result)}
            is_stopping = self._stopping.is_set()
            for researcher in [] if is_stopping else self._ready():
                if researcher.id not in {*running, *moved, *stopped}:
                    running[researcher.id] = asyncio.create_task(self._work(researcher))
            if moved - running.keys() and not (is_stopping and running):
                return "research"
            if not running:
                return await self._end(stopped)
            await asyncio.wait(running.values(), return_when=asyncio.FIRST_COMPLETED)

    def _collect(self, stopped: dict[int, BudgetSpent]) -> None:
        for researcher in [researcher for researcher, work in self._running.items() if work.done()]:
            try:
                self._running.pop(researcher).result()
            except BudgetSpent as spent:
                stopped[researcher] = spent  # it tries again in the next step, if the others make one

    def _ready(self) -> list[Researcher]:
        known = self._journal.known
        calling = [it for it in (known.shared, *known.researchers) if known.calls_of(it)]
        # The pages that are read first open everyone's history, so no turn may come before them.
        return calling if known.calls_of(known.shared) else [*calling, *self._turns.affordable()]

    async def _work(self, researcher: Researcher) -> None:
        if self._journal.known.calls_of(researcher):
            await self._calls.answer(researcher)
        else:
            await self._turns.take(researcher)

    async def _end(self, stopped: dict[int, BudgetSpent]) -> Stage:
        known = self._journal.known
        if self._stopping.is_set():
            raise Draining
        if not stopped:
            return "review" if known.plan and known.plan.parallel else "write"
        # A round on the gaps is a bonus, so a report that lacks its end is not partial.
        if any(researcher.round == 0 for researcher in known.active()):
            await self._journal.add_budget_stop(stopped[min(stopped)])
        return "write"
