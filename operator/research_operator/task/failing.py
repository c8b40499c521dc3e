"""Show a failed reconcile on its task."""

import logging

from pydantic import ValidationError

from research_core.api.reasons import Reason
from research_core.api.status import Phase, TaskStatus
from research_core.api.task import Metadata
from research_core.kube.client import ApiError, Object
from research_core.kube.tasks import parse
from research_operator.context import Context
from research_operator.events import Event, post_event
from research_operator.failures import Backoff, Failure, Handling
from research_operator.task import states, status
from research_operator.task.states import TaskState

log = logging.getLogger(__name__)


def state(failure: Failure, phase: Phase) -> TaskState:
    stalled = failure.handling is Handling.TERMINAL or failure.reason is Reason.ADMISSION_UNAVAILABLE
    return TaskState(phase, failure.reason, failure.message, stalled)


async def show(context: Context, body: Object, shown: TaskState, backoff: Backoff) -> None:
    """The Event and the status are tried apart, since what failed may be just the writing of one."""
    metadata, now = Metadata.model_validate(body["metadata"]), context.now()
    if not backoff.has_event:
        event = Event(shown.reason, shown.message, warning=True)
        backoff.has_event = await post_event(context.kube, metadata, event, now)
    try:
        old = parse(TaskStatus, body.get("status") or {})
        if (new := status.failing(old, shown, metadata.generation, now)) != old:
            await status.write(context, metadata, new)
    except (ApiError, ValidationError) as error:
        log.warning("The status could not show that: %s", error)


async def reject(context: Context, body: Object, problem: str) -> None:
    """Stall a task that passed the CRD and fails the model, as it may with a later release's CRD."""
    metadata, now = Metadata.model_validate(body["metadata"]), context.now()
    old = parse(TaskStatus, body.get("status") or {})
    message = f"The operator cannot read this task: {problem}. Create it again, or upgrade the operator."
    new = status.in_state(old, states.stalled(Reason.INVALID_SPEC, message), metadata.generation, now)
    if new != old and await status.write(context, metadata, new):
        await post_event(context.kube, metadata, Event(Reason.INVALID_SPEC, message, warning=True), now)
