"""Where a task stands, and what its caller should do next."""

import asyncio
import contextlib
import heapq
from datetime import datetime

from research_core.api.base import Model
from research_core.api.budget import Budget
from research_core.api.status import ChangeCounts, Citations, Phase, Progress, Unread, Usage
from research_core.api.task import ResearchTask, RevisionKind
from research_core.kube.client import TASKS, ApiError, Object
from research_core.kube.tasks import Tasks, parse_each
from research_core.text import one_line
from research_gateway.mcp.arguments import MAX_WAIT_SECONDS, GetState, ListRecent
from research_gateway.mcp.caller import Caller
from research_gateway.problems import Problem

_POLL_SECONDS = 1  # a watch would need a right of its own
_NEXT_STEPS = {
    Phase.SUCCEEDED: "Call get_report.",
    Phase.PARTIAL: "Call get_report. The run was cut short, so tell the user that the report may have gaps.",
    Phase.FAILED: (
        "It failed, and `message` of get_research says why. Once that is mended, or if it was a passing "
        "fault, repeat the call that started it, with a new `key`."
    ),
    Phase.AWAITING_APPROVAL: (
        "It waits for a person to approve its plan. Ask the user to do so on the task's page, or with "
        "`kubectl research approve`."
    ),
    Phase.SUSPENDED: (
        "Someone has suspended it. Ask the user to resume it on the task's page, or with "
        "`kubectl research resume`."
    ),
}
_STALLED = (
    "It cannot go on, and `message` of get_research says why. If an argument of yours is at fault, ask "
    "again with it corrected. Otherwise tell the user; the task goes on by itself once that is mended."
)
_UNDER_WAY = (
    f"It is under way, and takes minutes. Call get_research with waitSeconds {MAX_WAIT_SECONDS}, and again "
    "while `underWay` is true. Then call get_report."
)


class Summary(Model):
    name: str
    question: str
    """Its beginning, if it is long."""
    phase: Phase
    """Succeeded, Partial and Failed are final. Partial has a report, but was cut short."""
    created_at: datetime | None = None
    kind: RevisionKind | None = None
    """Absent for new research. A refresh brings the report of `earlierTask` up to date, a reissue mends it
    without some sources, and a revision is another try at either."""
    earlier_task: str | None = None
    changes: ChangeCounts | None = None
    """How many claims differ from the earlier report; all 0 if nothing changed. get_report lists them."""


class State(Summary):
    namespace: str
    finished: bool
    under_way: bool
    """true: waiting will help. false: it has finished, or cannot go on until someone acts."""
    next: str
    """What to do now."""
    reason: str | None = None
    """Why the task is in this phase, as one word."""
    message: str | None = None
    """Why the task is in this phase, and the remedy if it has failed or cannot go on."""
    finished_at: datetime | None = None
    progress: Progress | None = None
    plan: list[str] | None = None
    """The sub-questions of a deep task."""
    assumptions: list[str] | None = None
    """What the plan takes for granted where the question is open."""
    outline: list[str] | None = None
    """The report's section headings."""
    usage: Usage | None = None
    budget: Budget | None = None
    """The limits in force."""
    citations: Citations | None = None
    unread: list[Unread] | None = None
    """The task's own URLs and files that could not be read, or only in part."""
    warnings: list[str] | None = None
    """What may have weakened the research."""


class Recent(Model):
    namespace: str
    tasks: list[Summary]
    """Newest first."""
    total: int
    """How many tasks the namespace has."""


async def get_research(caller: Caller, given: GetState) -> State:
    tasks = caller.tasks(given.namespace)
    task = await find(tasks, given.name)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(min(given.wait_seconds, MAX_WAIT_SECONDS)):
            while _is_under_way(task) and not caller.stopping.is_set():
                await asyncio.sleep(_POLL_SECONDS)
                task = await find(tasks, given.name)
    return state_of(await tasks.with_question(task))


async def list_research(caller: Caller, given: ListRecent) -> Recent:
    tasks, total = caller.tasks(given.namespace), 0
    newest: list[tuple[str, str, Object]] = []
    # The API server sorts only by name, so finding the newest means passing over them all.
    async for body in tasks.kube.list(TASKS, tasks.namespace):
        total += 1
        heapq.heappush(newest, (body["metadata"]["creationTimestamp"], body["metadata"]["name"], body))
        if len(newest) > given.limit:
            heapq.heappop(newest)
    found = parse_each(ResearchTask, (body for *_, body in sorted(newest, reverse=True)))
    listed = [_summary(await tasks.with_question(task)) for task in found]
    return Recent(namespace=tasks.namespace, tasks=listed, total=total)


async def find(tasks: Tasks, name: str) -> ResearchTask:
    try:
        return await tasks.get(name)
    except ApiError as error:
        if error.status != 404 or error.details.get("name") != name:
            raise
        advice = "If it was started in another, pass `namespace`. list_research gives the names"
        raise Problem(404, f"there is no task {name} in the namespace {tasks.namespace}. {advice}") from None


def state_of(task: ResearchTask) -> State:
    return State(
        **_summary(task).model_dump(),
        **task.status.model_dump(include=set(State.model_fields) - set(Summary.model_fields)),
        namespace=task.metadata.namespace,
        finished=task.status.finished,
        under_way=_is_under_way(task),
        finished_at=task.status.completion_time,
        next=next_step(task),
    )


def next_step(task: ResearchTask) -> str:
    """Only our own words: a model acts on this, and a status message may quote a page or a server."""
    if step := _NEXT_STEPS.get(task.phase):
        return step
    return _STALLED if task.status.stall else _UNDER_WAY


def _is_under_way(task: ResearchTask) -> bool:
    return next_step(task) == _UNDER_WAY


def _summary(task: ResearchTask) -> Summary:
    kind, origin = task.revision_kind, task.spec.from_
    return Summary(
        name=task.metadata.name,
        question=one_line(task.question),
        phase=task.phase,
        created_at=task.metadata.creation_timestamp,
        kind=kind,
        earlier_task=origin.task if kind and origin else None,
        changes=task.status.changes,
    )
