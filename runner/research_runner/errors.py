"""The ways in which a run stops short."""

from research_core.api.budget import Resource
from research_core.api.reasons import Reason
from research_core.redaction import redact
from research_core.text import one_line


class RunFailed(Exception):
    """Starting the runner again would not help. The message says what to change."""

    def __init__(self, reason: Reason, message: str) -> None:
        self.reason = reason
        self.message = one_line(redact(message), 1000)
        super().__init__(self.message)


class Filtered(RunFailed):
    """The model's service refused a request, and may accept it without some of its text."""

    def __init__(self, message: str, *, certain: bool) -> None:
        super().__init__(Reason.MODEL_REFUSED, message)
        self.certain = certain
        """Whether the service named its content filter, and did not just leave the cause unexplained."""


def too_new(what: str, version: object, known: int) -> RunFailed:
    return RunFailed(
        Reason.STATE_TOO_NEW,
        f"The saved {what} has format version {version}, and this runner knows up to {known}. "
        "It was left untouched: go back to the newer release, then retry the task.",
    )


class BudgetSpent(Exception):
    def __init__(self, resource: Resource, cause: str = "") -> None:
        super().__init__(f"the {resource} budget is spent")
        self.resource = resource
        self.cause = cause
        """What the run was waiting for when the budget ran out."""


class Draining(Exception):
    """The runner was asked to stop, and has no call in flight to wait for."""
