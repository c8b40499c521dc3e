"""Every reason that a status can give. docs/operations.md has the remedy for each."""

from enum import StrEnum


class Reason(StrEnum):
    # How a report came out.
    REPORT_READY = "ReportReady"
    NOTHING_CHANGED = "NothingChanged"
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
    SOURCE_NOT_FOUND = "SourceNotFound"
    CHECKPOINT_NOT_FOUND = "CheckpointNotFound"
    NOTHING_TO_REFRESH = "NothingToRefresh"
    INVALID_REPORT = "InvalidReport"
    PROBE_PASSED = "ProbePassed"
    PROBE_FAILED = "ProbeFailed"

    # Why a reconcile failed.
    API_UNAVAILABLE = "ApiUnavailable"
    RECONCILE_ERROR = "ReconcileError"
    CANNOT_RECONCILE = "CannotReconcile"
    REPORT_MISSING = "ReportMissing"

    # Steps of an ordinary life.
    QUEUED = "Queued"
    STARTING = "Starting"
    WAITING = "Waiting"
    RESTARTING = "Restarting"
    STOPPING = "Stopping"
    SUSPENDED = "Suspended"
    AWAITING_APPROVAL = "AwaitingApproval"
    AWAITING_SOURCE = "AwaitingSource"
    AWAITING_DOCUMENTS = "AwaitingDocuments"

    # Why an edit of the plan was not used. These are reasons of the condition PlanAccepted only.
    EDIT_REFUSED = "EditRefused"
    EDIT_UNANSWERED = "EditUnanswered"
    EDIT_TOO_LATE = "EditTooLate"

    # What an admin can mend. The task waits, and goes on by itself.
    INVALID_SPEC = "InvalidSpec"
    PROFILE_NOT_FOUND = "ProfileNotFound"
    PROFILE_NOT_ALLOWED = "ProfileNotAllowed"
    SECRET_MISSING = "SecretMissing"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    UNSCHEDULABLE = "Unschedulable"
    POD_NOT_STARTING = "PodNotStarting"
    QUOTA_EXCEEDED = "QuotaExceeded"
    CREATE_REFUSED = "CreateRefused"
    ADMISSION_UNAVAILABLE = "AdmissionUnavailable"
    ROLE_REFUSED = "RoleRefused"
    PRICE_MISSING = "PriceMissing"
    DOCUMENT_MISSING = "DocumentMissing"
    DOCUMENT_NOT_ALLOWED = "DocumentNotAllowed"
    MCP_SERVER_NOT_FOUND = "McpServerNotFound"


WHOLE_REPORT = (Reason.REPORT_READY, Reason.NOTHING_CHANGED)
"""With any other reason, a task that has a report is Partial."""
