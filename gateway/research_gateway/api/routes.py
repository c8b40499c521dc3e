"""The routes for tasks. A docstring here is its operation's description in OpenAPI."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from research_core.api.task import TaskSpec
from research_core.kube.client import TASKS
from research_core.kube.manifests import name_for, subject_of
from research_core.kube.successors import reissue_warning
from research_core.kube.tasks import Tasks
from research_gateway import listing, revisions, submission
from research_gateway.access import TaskName
from research_gateway.api import bodies
from research_gateway.api.events import events
from research_gateway.api.models import Accepted, Refresh, Task, TaskChanges, TaskList
from research_gateway.api.routing import CallersTasks, fails, task_router
from research_gateway.multipart import File
from research_gateway.problems import Problem
from research_gateway.progress import ProgressFeed, following


async def _progress(request: Request, tasks: CallersTasks, name: TaskName) -> AsyncIterator[ProgressFeed]:
    async with following(request, tasks, name) as progress:
        yield progress


_Key = Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=255)]

router = task_router()


@router.post(
    "",
    status_code=202,
    response_model_exclude_none=True,
    responses=fails(400, 408, 413, 415)
    | {409: fails(409)[409] | {"description": "The task of this key was deleted during the request."}},
    openapi_extra=bodies.documented_with_files({"prompt": "How does PostgreSQL end idle sessions?"}),
)
async def create_task(
    request: Request, response: Response, tasks: CallersTasks, key: _Key = None
) -> Accepted:
    """Start a task. `Location` is its URL.

    To attach files, send `multipart/form-data` with the spec as JSON in the part `spec`, and a part `files`
    for each. A task with files uses the web only if `sources.use` names it.

    While the task of an `Idempotency-Key` exists, the same key in the same namespace gives that task
    again, with `Idempotent-Replayed: true`. With a different spec or other files it is refused.
    """
    async with bodies.new_task(request, tasks) as (spec, files):
        return await _start(response, tasks, spec, key, files)


@router.post(
    "/{name}/refresh",
    status_code=202,
    response_model_exclude_none=True,
    responses=fails(400, 409, 413, 415),
    openapi_extra=bodies.documented(Refresh, bodies.JSON, {"budget": {"tokens": 50_000}}, required=False),
)
async def refresh_task(
    request: Request, response: Response, tasks: CallersTasks, name: TaskName, key: _Key = None
) -> Accepted:
    """Start a new task that brings this one's report up to date, and says what changed.

    It has this task's profile and budget, and waits for it if it is still running. `Idempotency-Key` works as
    it does for any new task.
    """
    budget = (await bodies.read_refresh(request)).budget
    source = await tasks.get(name)
    spec, warning = revisions.refresh_of(source, budget), await reissue_warning(tasks, source)
    return (await _start(response, tasks, spec, key)).model_copy(update={"warning": warning})


async def _start(
    response: Response, tasks: Tasks, spec: TaskSpec, key: str | None, files: Sequence[File] = ()
) -> Accepted:
    if key is None and not files:
        name = (await tasks.create(spec)).metadata.name
    else:
        name = submission.name_of_key(key) if key else name_for(subject_of(spec))
        if (await submission.submit_once(tasks, spec, name, files)).replayed:
            response.headers["Idempotent-Replayed"] = "true"
    response.headers["Location"] = f"/v1/namespaces/{tasks.namespace}/tasks/{name}"
    return Accepted(name=name, namespace=tasks.namespace)


@router.get("", responses=fails(410), response_model_exclude_none=True)
async def list_tasks(
    tasks: CallersTasks,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    after: Annotated[str, Query(alias="continue", max_length=2000)] = "",
    labels: Annotated[str, Query(alias="labelSelector", max_length=2000)] = "",
) -> TaskList:
    """One page of the namespace's tasks, by name."""
    page = await listing.read_page(tasks, limit=limit, after=after, labels=labels)
    return TaskList.model_validate({"items": [Task.of(task) for task in page.items], "continue": page.next})


@router.get("/{name}", response_model_exclude_none=True)
async def get_task(tasks: CallersTasks, name: TaskName) -> Task:
    """One task, with its status."""
    return Task.of(await tasks.get(name))


@router.patch(
    "/{name}",
    responses=fails(400, 413, 415),
    response_model_exclude_none=True,
    openapi_extra=bodies.documented(TaskChanges, bodies.MERGE_PATCH, {"approval": "Approved"}),
)
async def change_task(request: Request, tasks: CallersTasks, name: TaskName) -> Task:
    """Suspend or resume a task, approve its plan, or change its budget, priority or TTL.

    Until the research starts, `plan`, `outline`, `words` and `sources` can change too. `plan.guidance` with
    `"questions": []` asks for a new plan.
    """
    return Task.of(await tasks.patch(name, await bodies.read_changes(request)))


@router.delete("/{name}", status_code=204)
async def delete_task(tasks: CallersTasks, name: TaskName) -> None:
    """Stop the task, and delete it with its report."""
    if not await tasks.kube.delete(TASKS, tasks.namespace, name):
        raise Problem(404, f"there is no task {name} in the namespace {tasks.namespace}")


@router.get("/{name}/events", response_class=EventSourceResponse)
async def follow_task(
    progress: Annotated[ProgressFeed, Depends(_progress)],
    last: Annotated[int | None, Header(alias="Last-Event-ID")] = None,
) -> AsyncIterator[ServerSentEvent]:
    """Progress until the end: `step` (a Step) and `status` (a Task), then `end` or `problem`.

    A stream that closes with neither was cut: connect again, with `Last-Event-ID` to skip the steps seen.
    """
    async for event in events(progress, after_step=last):
        yield event
