"""How the operator starts a runner, and what the runner tells it by exiting."""

from decimal import Decimal
from enum import IntEnum
from typing import Self

from pydantic import ConfigDict, Field, ValidationError

from research_core.api.base import Model
from research_core.api.profile import RunnerProfile
from research_core.api.settings import LogFormat
from research_core.api.status import Check

LAUNCH_VARIABLE = "RESEARCH_LAUNCH"
PROBE_SECONDS = 120
"""The longest that a probe waits for an answer."""


class Attachment(Model):
    """Where a runner finds the files of one entry of sources.documents, or one file of a local run."""

    origin: str
    """The ConfigMap's name. In a local run, the file's hash."""
    folder: str | None = None
    """For a ConfigMap that users keep themselves: each file in this folder is a document."""
    name: str = ""
    """Otherwise it is one file that never changes. This is the name that its user knows it by."""
    parts: list[str] = []
    """The paths whose bytes, in this order, make up that file."""


class Launch(Model):
    """Given to `research-runner run` as JSON in LAUNCH_VARIABLE. The task itself is in Postgres."""

    task: str
    """namespace/name, for logs and traces."""
    thread_id: str
    epoch: int
    profile: RunnerProfile
    attachments: list[Attachment] = []
    """An entry of sources.documents that is not among them is gone, and only its saved text is left."""
    drain_seconds: float = 30
    """A call still in flight this long after SIGTERM is abandoned."""
    database_deadline: float = 300
    """Seconds to wait for Postgres before leaving with Exit.DATABASE_DOWN."""
    log_format: LogFormat = "text"


class Exit(IntEnum):
    """Any other code is a crash. None of them means success: only a committed report does."""

    STOPPED = 0
    """Finished, awaiting approval, drained or replaced."""
    FAILED = 3
    """The run failed for good, and Postgres has the reason."""
    DATABASE_DOWN = 75
    """The database stayed away past the deadline, or lost commits. That is no fault of the run."""


class Tally(Model):
    """What all attempts at a run have spent, calls in flight included."""

    steps: int = Field(default=0, ge=0, le=100_000)
    input_tokens: int = Field(default=0, ge=0, le=10**12)
    output_tokens: int = Field(default=0, ge=0, le=10**12)
    cost: Decimal = Field(default=Decimal(0), ge=0, le=10**11, decimal_places=12)
    seconds: float = Field(default=0, ge=0, le=10**8)

    def covers(self, other: "Tally") -> bool:
        """Whether no count is below the other's. Time is left out, since only a heartbeat saves it."""
        return all(getattr(self, name) >= amount for name, amount in other if name != "seconds")

    def at_least(self, other: "Tally") -> Self:
        return self.model_copy(update={name: max(getattr(self, name), amount) for name, amount in other})


class ExitNote(Model):
    """The first line of a runner's termination message, which reaches the operator even without Postgres."""

    model_config = ConfigDict(extra="ignore")

    spent: Tally = Tally()
    checks: list[Check] = Field(default=[], max_length=32)
    """What a probe found."""

    @classmethod
    def split(cls, message: str) -> tuple[Self, str]:
        """The note, which is empty if there is none, and the rest of the message."""
        first, _, rest = message.partition("\n")
        try:
            return cls.model_validate_json(first), rest
        except ValidationError:
            return cls(), message
