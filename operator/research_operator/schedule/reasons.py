"""The reasons in a schedule's conditions and Events. docs/schedules.md explains each."""

from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    SCHEDULED = "Scheduled"
    SUSPENDED = "Suspended"
    INVALID_SCHEDULE = "InvalidSchedule"
    UNKNOWN_TIME_ZONE = "UnknownTimeZone"
    INVALID_SPEC = "InvalidSpec"
    TASK_REFUSED = "TaskRefused"
    RECONCILE_FAILED = "ReconcileFailed"
    NOTHING_TO_REFRESH = "NothingToRefresh"

    # Of the condition SourcesValid.
    SOURCE_WARNING = "SourceWarning"

    # Only in Events.
    TASK_CREATED = "TaskCreated"
    TASK_REPLACED = "TaskReplaced"
    RUN_POSTPONED = "RunPostponed"
    RUN_MISSED = "RunMissed"


_WARNINGS = {
    Reason.INVALID_SCHEDULE,
    Reason.UNKNOWN_TIME_ZONE,
    Reason.INVALID_SPEC,
    Reason.TASK_REFUSED,
    Reason.RECONCILE_FAILED,
    Reason.NOTHING_TO_REFRESH,
    Reason.RUN_MISSED,
    Reason.SOURCE_WARNING,
}


@dataclass(frozen=True)
class Finding:
    reason: Reason
    message: str

    @property
    def warning(self) -> bool:
        return self.reason in _WARNINGS
