"""Every reason that a status can give. docs/operations.md has the remedy for each."""

from enum import StrEnum


class Reason(StrEnum):
    # How a report came out.
    REPORT_READY = "ReportReady"
    BUDGET_EXHAUSTED = "BudgetExhausted"
    REPORT_TRUNCATED = "ReportTruncated"

    # Failures that a runner reports.
    NO_EVIDENCE = "NoEvidence"
    NO_REPORT = "NoReport"
    SEARCH_UNAVAILABLE = "SearchUnavailable"
    SEARCH_REFUSED = "SearchRefused"
    MODEL_UNAVAILABLE = "ModelUnavailable"
    MODEL_REFUSED = "ModelRefused"
    CONTEXT_TOO_SMALL = "ContextTooSmall"
    STATE_TOO_NEW = "StateTooNew"

    # What the operator finds.
    BUDGET_REFUSED = "BudgetRefused"
    DATABASE_UNAVAILABLE = "DatabaseUnavailable"
    RUNNER_CRASHED = "RunnerCrashed"
    RUNNING = "Running"
