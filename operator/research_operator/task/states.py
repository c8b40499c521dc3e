"""What a status can say: a phase, a reason, and a message that tells what to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from research_core.api.names import DOCUMENT_LABEL
from research_core.api.reasons import Reason
from research_core.api.status import Check, Phase
from research_core.api.task import Origin
from research_core.store.outages import Cause
from research_operator.failures import database_message


@dataclass(frozen=True)
class TaskState:
    phase: Phase
    reason: Reason
    message: str
    stalled: bool = False
    """It will not go on until someone mends something."""


QUEUED = TaskState(Phase.QUEUED, Reason.QUEUED, "Waiting for a free slot.")
RUNNING = TaskState(Phase.RUNNING, Reason.RUNNING, "The runner is working.")
SUSPENDED = TaskState(Phase.SUSPENDED, Reason.SUSPENDED, "Suspended. Set spec.suspend to false to resume.")
POD_NOT_STARTING = TaskState(
    Phase.PENDING,
    Reason.POD_NOT_STARTING,
    "The runner's pod has not started. `kubectl describe pod` shows why; often a volume is missing.",
    stalled=True,
)
AWAITING_DOCUMENTS = TaskState(Phase.PENDING, Reason.AWAITING_DOCUMENTS, "Waiting for its files to arrive.")


def awaiting_approval(refusal: str | None, *, is_refresh: bool) -> TaskState:
    message = (
        "The plan is in status.plan. Set spec.approval to Approved to go on, "
        "or edit spec.plan or spec.outline to change it."
    )
    if is_refresh:  # it has no plan to edit
        message = "Set spec.approval to Approved to go on."
    return TaskState(Phase.AWAITING_APPROVAL, Reason.AWAITING_APPROVAL, f"{refusal or ''} {message}".lstrip())


def starting(phase: Phase | None) -> TaskState:
    """A task stays Running while one runner replaces another."""
    return TaskState(
        phase if phase is Phase.RUNNING else Phase.PENDING, Reason.STARTING, "Starting a runner."
    )


def stopping(phase: Phase | None) -> TaskState:
    return TaskState(
        phase or Phase.PENDING, Reason.STOPPING, "Waiting for the runner to finish its step and stop."
    )


def waiting(cause: str) -> TaskState:
    return replace(RUNNING, reason=Reason.WAITING, message=cause)


def restarting(error: str) -> TaskState:
    return TaskState(Phase.RUNNING, Reason.RESTARTING, f"Resuming from the last checkpoint shortly. {error}")


def database_unavailable(phase: Phase | None, cause: Cause | None) -> TaskState:
    message = database_message(cause or Cause.UNREACHABLE)
    return TaskState(phase or Phase.PENDING, Reason.DATABASE_UNAVAILABLE, message)


def probed(checks: Sequence[Check]) -> TaskState:
    if names := [check.name for check in checks if check.result == "failed"]:
        return failed(Reason.PROBE_FAILED, f"These do not work: {', '.join(names)}. status.checks says why.")
    return TaskState(Phase.SUCCEEDED, Reason.PROBE_PASSED, "The database, the models and the search work.")


def failed(reason: Reason, message: str) -> TaskState:
    return TaskState(Phase.FAILED, reason, message)


def stalled(reason: Reason, message: str) -> TaskState:
    return TaskState(
        Phase.QUEUED if reason is Reason.QUOTA_EXCEEDED else Phase.PENDING, reason, message, True
    )


def awaiting_source(origin: Origin) -> TaskState:
    return TaskState(
        Phase.PENDING, Reason.AWAITING_SOURCE, f"Waiting for the task {origin.task}, to copy it."
    )


def awaiting_report(origin: Origin) -> TaskState:
    message = f"Waiting for the task {origin.task} to finish, to refresh its report."
    return TaskState(Phase.PENDING, Reason.AWAITING_SOURCE, message)


def nothing_to_refresh(origin: Origin) -> TaskState:
    message = f"The task {origin.task} has no report to refresh. Retry it, or refresh an earlier report."
    return failed(Reason.NOTHING_TO_REFRESH, message)


def refreshes_itself(origin: Origin) -> TaskState:
    message = f"The task {origin.task} is this one, or waits for it. Name an earlier task in spec.from.task."
    return failed(Reason.NOTHING_TO_REFRESH, message)


def document_missing(name: str) -> TaskState:
    message = (
        f"There is no ConfigMap {name} in this namespace. Create it with the label {DOCUMENT_LABEL}=true, "
        "or take it out of spec.sources.documents."
    )
    return stalled(Reason.DOCUMENT_MISSING, message)


_ATTACH_AGAIN = "Delete the task and attach the file again, or take it out of spec.sources.documents."


def upload_missing(name: str) -> TaskState:
    message = f"The upload {name} is missing, or a part of it: it was cut short, or deleted. {_ATTACH_AGAIN}"
    return stalled(Reason.DOCUMENT_MISSING, message)


def document_not_labelled(name: str, namespace: str) -> TaskState:
    message = (
        f"The ConfigMap {name} is not labelled as a document, so no task may read it. If it is meant for "
        f"that: kubectl label --overwrite configmap {name} -n {namespace} {DOCUMENT_LABEL}=true"
    )
    return stalled(Reason.DOCUMENT_NOT_ALLOWED, message)


def upload_damaged(name: str) -> TaskState:
    message = (
        f"The upload {name} gives no valid number of parts, or more than a task may have. {_ATTACH_AGAIN}"
    )
    return stalled(Reason.DOCUMENT_NOT_ALLOWED, message)


def source_not_found(origin: Origin) -> TaskState:
    message = f"There is no task {origin.task} to start from in this namespace. Check spec.from.task."
    return failed(Reason.SOURCE_NOT_FOUND, message)


def source_without_thread(origin: Origin) -> TaskState:
    message = (
        f"The task {origin.task} did research, but this installation's database has none of it for this "
        "namespace. Restore Postgres from the same backup as the cluster, or ask again without `from`."
    )
    return failed(Reason.SOURCE_NOT_FOUND, message)


def checkpoint_not_found(origin: Origin) -> TaskState:
    message = (
        f"The task {origin.task} has no checkpoint {origin.checkpoint}. "
        f"`kubectl research history {origin.task}` lists those that it has."
    )
    return failed(Reason.CHECKPOINT_NOT_FOUND, message)
