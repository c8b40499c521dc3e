"""The ways in which a run stops short."""

from research_core.api.budget import Resource
from research_core.api.reasons import Reason
from research_core.logs import redact
from research_core.text import one_line


class RunFailed(Exception):
    """Starting the runner again would not help. The message says what to change."""

    def __init__(self, reason: Reason, message: str) -> None:
        self.reason = reason
        self.message = one_line(redact(message), 1000)
        super().__init__(self.message)


class BudgetSpent(Exception):
    def __init__(self, resource: Resource, cause: str = "") -> None:
        super().__init__(f"the {resource} budget is spent")
        self.resource = resource
        self.cause = cause
        """What the run was waiting for when its time ran out."""


class Draining(Exception):
    """The runner was asked to stop, and has no call in flight to wait for."""
