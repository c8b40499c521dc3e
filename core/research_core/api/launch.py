"""How the operator starts a runner, and what the runner's exit code means."""

from enum import IntEnum

from research_core.api.base import Model
from research_core.api.profile import RunnerProfile
from research_core.api.settings import LogFormat

LAUNCH_VARIABLE = "RESEARCH_LAUNCH"


class Launch(Model):
    """Given to `research-runner run` as JSON in LAUNCH_VARIABLE. The task itself is in Postgres."""

    task: str
    """namespace/name, for logs and traces."""
    thread_id: str
    epoch: int
    profile: RunnerProfile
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
    """The database stayed away past the deadline. That is no fault of the run."""
