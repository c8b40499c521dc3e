"""What the API server's refusal to create a task's object means for the task."""

import re

from research_core.api.reasons import Reason
from research_core.kube.client import ApiError
from research_operator.failures import admission_down
from research_operator.task import states
from research_operator.task.states import TaskState


def is_refusal(error: ApiError) -> bool:
    """An outage, an expired token and a lost race pass by themselves."""
    return bool(admission_down(error)) or (not error.unavailable and error.status not in (401, 409))


def explain(error: ApiError, what: str) -> TaskState:
    if failure := admission_down(error):
        return states.stalled(failure.reason, failure.message)
    # The amounts in use change all the time, and quoting them would rewrite every waiting task.
    if quota := re.search(r"exceeded quota: ([^,]+),.*limited: (.*)", str(error)):
        message = (
            f"The ResourceQuota {quota[1]} ({quota[2]}) has no room for {what}. "
            "Wait for room, or raise the quota."
        )
        return states.stalled(Reason.QUOTA_EXCEEDED, message)
    message = f"The API server refused {what}: {error}. Mend the profile's pod settings or the policy."
    return states.stalled(Reason.CREATE_REFUSED, message)
