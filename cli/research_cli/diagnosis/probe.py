"""`doctor --probe`: a task whose runner only tries its services, and so meets all that a real one would."""

import asyncio
import contextlib
import re

from research_core.api.budget import Budget
from research_core.api.names import PROBE_ANNOTATION
from research_core.api.reasons import Reason
from research_core.api.status import Check, TaskStatus
from research_core.api.task import TaskSpec
from research_core.kube.client import TASKS, ApiError
from research_core.kube.following import follow
from research_core.kube.manifests import name_for
from research_core.kube.tasks import Tasks

_PROMPT = "Can a task reach its database, its models and its search?"
_FIRST_IN_LINE = 10**6
# A setting of the profile, as a runner words it. SearXNG has settings under `search.` too.
_SETTING = (
    r"(?:the profile's |its )?(?<![\w./-])((?:models?|pod)\.[a-z]|search\.(?:url|provider|apiKey|requests)"
    r"|mcp\.[a-z0-9_-]+\.(?:url|tokenSecret|tools|timeout)\b(?![./-]\w))"
)
_TTL = 600  # in case this command is killed before it deletes the task
# An autoscaler or a finishing task may yet make room.
_TEMPORARY = (Reason.UNSCHEDULABLE, Reason.QUOTA_EXCEEDED)
_BROKEN = (Reason.RESTARTING, Reason.DATABASE_UNAVAILABLE)


async def probe(tasks: Tasks, profile: str, patience: float) -> list[Check]:
    spec = TaskSpec(
        prompt=_PROMPT,
        profile=profile,
        budget=Budget(tokens=1),  # an operator too old to probe would research the prompt
        priority=_FIRST_IN_LINE,
        ttl_seconds_after_finished=_TTL,
    )
    try:
        task = await tasks.create(spec, name_for("probe"), annotations={PROBE_ANNOTATION: "true"})
    except ApiError as error:
        if error.status == 403 and "cannot create" in str(error):
            return [Check(name="runner", result="unknown", detail="You may not create the task that probes.")]
        return [_no_runner(f"The API server refused the task: {error}", "Change the policy that it names.")]
    name, status = task.metadata.name, task.status
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience), contextlib.aclosing(follow(tasks, name)) as states:
                async for state in states:
                    if _is_stuck(status := state.status) and status.reason not in _TEMPORARY:
                        break
    finally:
        with contextlib.suppress(ApiError):
            await tasks.kube.delete(TASKS, tasks.namespace, name, uid=task.metadata.uid)
    if status.checks:
        started = Check(name="runner", result="ok", detail=f"A runner's pod starts in {tasks.namespace}.")
        return [started, *(_in_helm_terms(check, profile) for check in status.checks)]
    if _is_stuck(status):
        return [_in_helm_terms(_no_runner(f"{status.reason}: {status.message}", None), profile)]
    detail = f"The probe did not end in {patience:.0f}s. {status.message or 'No operator took it up.'}"
    return [
        _no_runner(detail, "Give it longer with --timeout, or raise maxConcurrentTasks in the Helm values.")
    ]


def _is_stuck(status: TaskStatus) -> bool:
    return status.reason in _BROKEN or status.stall is not None


def _no_runner(detail: str, remedy: str | None) -> Check:
    return Check(name="runner", result="failed", detail=detail, remedy=remedy)


def _in_helm_terms(check: Check, profile: str) -> Check:
    """Give each setting its path in the Helm values. The runner cannot: it lacks the profile's name."""

    def named(text: str) -> str:
        return re.sub(_SETTING, lambda it: f"profiles.{profile}.{it[1]}", text)

    return check.model_copy(
        update={"detail": named(check.detail), "remedy": check.remedy and named(check.remedy)}
    )
