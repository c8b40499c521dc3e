"""What a runner's Pod says, reduced to the few facts that decisions need."""

import signal
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from research_core.api.base import GROUP
from research_core.api.launch import ExitNote
from research_core.api.reasons import Reason
from research_core.kube.client import Object
from research_core.redaction import redact
from research_core.text import one_line
from research_operator.task import states
from research_operator.task.states import TaskState

EPOCH_ANNOTATION = f"{GROUP}/attempt"
TEMPLATE_ANNOTATION = f"{GROUP}/template"
CONTAINER = "runner"

_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
_ORDINARY_WAITS = {None, "ContainerCreating", "PodInitializing"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Runner:
    uid: str
    name: str
    epoch: int
    template: str = ""
    """A hash of the settings that it was made from."""
    created: datetime
    started: datetime | None = None
    """The kubelet gives this by its node's clock. Before any decision it becomes when the operator saw it."""
    ready: bool = True
    deadline: datetime | None = None
    """Once it is being deleted: when its grace period ends."""
    ended: bool = False
    disrupted: bool = False
    """The cluster ended it, through no fault of its own."""
    exit_code: int | None = None
    last_error: str = ""
    problem: TaskState | None = None
    """Why it cannot start."""
    note: ExitNote | None = None

    @property
    def live(self) -> bool:
        return not self.ended and self.deadline is None

    @classmethod
    def of(cls, pod: Object) -> Self:
        metadata, status = pod["metadata"], pod.get("status", {})
        conditions = {condition["type"]: condition for condition in status.get("conditions") or []}
        containers = {container["name"]: container for container in status.get("containerStatuses") or []}
        container = containers.get(CONTAINER, {})
        state = container.get("state", {})
        end = state.get("terminated")
        annotations = metadata.get("annotations", {})
        epoch = annotations.get(EPOCH_ANNOTATION, "")
        # The container's end is reported a second or two before the pod's, and a sidecar may never end.
        ended = end is not None or status.get("phase") in ("Succeeded", "Failed")
        targeted = conditions.get("DisruptionTarget", {}).get("status") == "True"
        lost = end is None or end.get("reason") == "ContainerStatusUnknown"
        note, message = ExitNote.split(end["message"]) if end and end.get("message") else (None, "")
        return cls(
            uid=metadata["uid"],
            name=metadata["name"],
            epoch=int(epoch) if epoch.isascii() and epoch.isdigit() else 0,
            template=annotations.get(TEMPLATE_ANNOTATION, ""),
            created=datetime.fromisoformat(metadata["creationTimestamp"]),
            started=_time((state.get("running") or end or {}).get("startedAt")),
            ready=conditions.get("Ready", {}).get("status") != "False",
            deadline=_time(metadata.get("deletionTimestamp")),
            ended=ended,
            disrupted=ended and (targeted or lost or bool(status.get("reason"))),
            exit_code=None if lost else end["exitCode"],
            last_error=_last_error(end, message) if end and end["exitCode"] else "",
            problem=_problem(container, conditions.get("PodScheduled", {})),
            note=note,
        )


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _last_error(end: Object, message: str) -> str:
    if end.get("reason") == "OOMKilled":
        return "The runner was OOMKilled. Raise the memory limit in the profile's pod.resources."
    if end["exitCode"] == 128 + signal.SIGKILL:  # its last log line would be no error
        return "The runner was killed by SIGKILL (exit code 137)."
    # Without a termination message of the runner's own this is the end of its log.
    lines = redact(message).strip().splitlines()
    detail = f": {one_line(lines[-1], 500)}" if lines else "."
    return f"The runner exited with code {end['exitCode']}{detail}"


def _problem(container: Object, scheduled: Object) -> TaskState | None:
    if scheduled.get("status") == "False" and scheduled.get("reason") == "Unschedulable":
        message = (
            f"No node can take the runner: {one_line(scheduled.get('message', ''), 600)} "
            "Add capacity, or change the profile's pod settings."
        )
        return states.stalled(Reason.UNSCHEDULABLE, message)
    waiting = container.get("state", {}).get("waiting", {})
    reason, detail = waiting.get("reason"), one_line(waiting.get("message", ""), 600)
    if reason in _ORDINARY_WAITS:
        return None
    if reason in _PULL_FAILURES:  # the kubelet alternates between two wordings, so neither is quoted
        message = f"Cannot pull the image {container.get('image')}. Check images.runner and the pull secrets."
        return states.stalled(Reason.IMAGE_PULL_FAILED, message)
    if reason == "CreateContainerConfigError" and "secret" in detail.lower():
        message = f"The runner needs a Secret: {detail}. Create it in the task's namespace."
        return states.stalled(Reason.SECRET_MISSING, message)
    return states.stalled(Reason.POD_NOT_STARTING, f"{reason}: {detail}. Check the profile's pod settings.")
