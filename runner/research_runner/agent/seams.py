"""Put together what the stages work with: the journal, the models and the tools."""

from dataclasses import dataclass
from typing import Self

import httpx2

from research_core.api.profile import RunnerProfile
from research_runner.assignment import Assignment
from research_runner.journal.journal import Journal
from research_runner.journal.learned import Learned
from research_runner.journal.storage import Storage
from research_runner.model.meter import Meter
from research_runner.model.models import Models
from research_runner.ownership import Ownership
from research_runner.tools.fetch import Fetcher
from research_runner.tools.registry import Toolbox
from research_runner.tools.tool import ToolContext


@dataclass(frozen=True)
class Seams:
    journal: Journal
    models: Models
    tools: Toolbox
    meter: Meter
    ownership: Ownership
    fetcher: Fetcher

    @classmethod
    async def open(
        cls,
        task: Assignment,
        profile: RunnerProfile,
        storage: Storage,
        ownership: Ownership,
        fetcher: Fetcher,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> Self:
        """`transport` replaces the network for the models."""
        journal, learned = await Journal.load(storage), await Learned.load(storage)
        meter = Meter(
            storage,
            ownership,
            await storage.spent(),
            writer=profile.models.write or profile.model,
            has_pages=lambda: journal.known.pages > 0,
        )
        tools = Toolbox(ToolContext(task, profile, fetcher, learned, journal))
        models = Models.of(profile, meter, ownership, learned, transport)
        return cls(journal, models, tools, meter, ownership, fetcher)
