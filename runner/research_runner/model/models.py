"""The task's models, one for each kind of work, on one meter."""

from dataclasses import dataclass
from typing import Self

import httpx2

from research_core.api.profile import RunnerProfile
from research_runner.journal.learned import Learned
from research_runner.keys import model_key
from research_runner.model.client import Client
from research_runner.model.meter import Meter
from research_runner.model.model import Model
from research_runner.ownership import Ownership


@dataclass(frozen=True)
class Models:
    research: Model
    """It also plans."""
    write: Model
    judge: Model | None

    @classmethod
    def of(
        cls,
        profile: RunnerProfile,
        meter: Meter,
        ownership: Ownership,
        learned: Learned,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> Self:
        models = {
            path: Model(path, it, Client(it, model_key(profile, path), transport), meter, ownership, learned)
            for path, it in profile.models_in_use().items()
        }
        main = models["model"]
        judge = models.get("models.judge", main) if profile.citations.judge else None
        return cls(main, models.get("models.write", main), judge)
