"""Everything that the graph's nodes work with."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

from research_core.api.profile import RunnerProfile
from research_core.api.task import Brief
from research_core.store.thread.report import Report
from research_runner.agent.notes import Notes
from research_runner.agent.transcript import Transcript
from research_runner.evidence import Checked, Draft
from research_runner.hold import Hold
from research_runner.model.chat import Chat
from research_runner.model.meter import Meter
from research_runner.tools.fetch import Fetcher
from research_runner.tools.search import Search


@dataclass(kw_only=True)
class Run:
    brief: Brief
    profile: RunnerProfile
    today: date
    """The day on which the task was made, so that a resumed run asks the same."""
    hold: Hold
    transcript: Transcript
    meter: Meter
    chat: Chat
    search: Search
    fetcher: Fetcher
    locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """By query or URL, so that researchers who want the same one share a call."""
    checks: dict[str, tuple[Draft, list[Checked]]] = field(default_factory=dict)
    """By draft: the checks in code, which are slow on large pages."""
    report: Report | None = None

    @property
    def notes(self) -> Notes:
        return self.transcript.notes

    @property
    def prompt(self) -> str:
        return self.brief.prompt or ""
