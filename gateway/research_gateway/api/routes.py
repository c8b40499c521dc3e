"""The routes under /v1. A docstring here is the operation's description in the OpenAPI document."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from research_core.api.evidence import Evidence
from research_core.api.published import Step
from research_core.api.task import TaskSpec
from research_core.kube.client import TASKS, Kube
from research_core.kube.tasks import Tasks
from research_core.report.formats import FORMATS
from research_gateway import access, listing, reports, submission
from research_gateway.access import Namespace, TaskName
from research_gateway.api import bodies
from research_gateway.api.events import events
from research_gateway.api.models import Accepted, Task, TaskChanges, TaskList
from research_gateway.negotiation import best_type
from research_gateway.problems import MEDIA_TYPE, Problem
from research_gateway.progress import Progress, following

_REPORT_TYPES = {format.media_type: format for format in FORMATS}
_FAILURES = {
    400: "The body is not JSON, or the cluster's admission refused it.",
    401: "There is no token, or the cluster does not accept it.",
    403: "The token lacks the right, or a quota is full.",
    404: "There is no such task or namespace.",
    406: "The caller accepts neither Markdown nor HTML.",
    409: "The task has not published this yet, or ended without it.",
    410: "The continue token has expired.",
    413: "The body is too large.",
    415: "The body's Content-Type is not JSON.",
    422: "A field or a parameter is invalid; `errors` names it.",
    429: "The API server is too busy.",
    502: "The cluster holds a task or a file that cannot be read.",
    503: "The API server is unavailable.",
}


def _fails(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    return {status: {"description": _FAILURES[status], "content": content} for status in statuses}


async def _caller(request: Request) -> Kube:
    # Never the pages' cookie: a browser would attach it to another site's request too.
    return access.connect(request, access.bearer_token(request))


async def _tasks(kube: Annotated[Kube, Depends(_caller)], namespace: Namespace) -> Tasks:
    return Tasks(kube, namespace)


CallersTasks = Annotated[Tasks, Depends(_tasks)]


async def _progress(request: Request, tasks: CallersTasks, name: TaskName) -> AsyncIterator[Progress]:
    async with following(request, tasks, name) as progress:
        yield progress


router = APIRouter(
    prefix="/v1/namespaces/{namespace}/tasks",
    responses=_fails(401, 403, 404, 422, 429, 502, 503),
    generate_unique_id_function=lambda route: route.name,
)


@router.post(
    "",
    status_code=202,
    responses=_fails(400, 413, 415)
    | {409: _fails(409)[409] | {"description": "The task of this key was deleted during the request."}},
    openapi_extra=bodies.documented(
        TaskSpec, bodies.JSON, {"prompt": "How does PostgreSQL end idle sessions?"}
    ),
)
async def create_task(
    request: Request,
    response: Response,
    tasks: CallersTasks,
    key: Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=255)] = None,
) -> Accepted:
    """Start a task. `Location` is its URL.

    While the task of an `Idempotency-Key` exists, the same key in the same namespace gives that task
    again, with `Idempotent-Replayed: true`. With a different body it is refused.
    """
    spec = await bodies.read_spec(request)
    if key is None:
        name = (await tasks.create(spec)).metadata.name
    else:
        submitted = await submission.submit_once(tasks, spec, submission.name_of_key(key))
        name = submitted.name
        if submitted.replayed:
            response.headers["Idempotent-Replayed"] = "true"
    response.headers["Location"] = f"/v1/namespaces/{tasks.namespace}/tasks/{name}"
    return Accepted(name=name, namespace=tasks.namespace)


@router.get("", responses=_fails(410), response_model_exclude_none=True)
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
    responses=_fails(400, 413, 415),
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
    progress: Annotated[Progress, Depends(_progress)],
    last: Annotated[int | None, Header(alias="Last-Event-ID")] = None,
) -> AsyncIterator[ServerSentEvent]:
    """Progress until the end: `step` (a Step) and `status` (a Task), then `end` or `problem`.

    A stream that closes with neither was cut: connect again, with `Last-Event-ID` to skip the steps seen.
    """
    async for event in events(progress, after_step=last):
        yield event


@router.get(
    "/{name}/report",
    response_class=Response,
    responses=_fails(406, 409)
    | {200: {"content": {media_type: {"schema": {"type": "string"}} for media_type in _REPORT_TYPES}}},
)
async def get_report(request: Request, tasks: CallersTasks, name: TaskName) -> Response:
    """The report as Markdown, or by `Accept` as one HTML page whose citations open."""
    task = await tasks.get(name)
    markdown = await tasks.report(task)
    media_type = best_type(request.headers.get("Accept"), list(_REPORT_TYPES))
    if media_type is None:
        raise Problem.naming([("Accept", f"must allow {' or '.join(_REPORT_TYPES)}")], 406)
    content = await reports.export(tasks, task, markdown, _REPORT_TYPES[media_type])
    return Response(content, media_type=media_type, headers={"Vary": "Accept"})


@router.get("/{name}/evidence", responses=_fails(409), response_model_exclude_none=True)
async def get_evidence(tasks: CallersTasks, name: TaskName) -> Evidence:
    """Each claim of the report, with its verdict, its checker and its passage."""
    return await tasks.evidence(name)


@router.get("/{name}/history", responses=_fails(409))
async def get_history(tasks: CallersTasks, name: TaskName) -> list[Step]:
    """The steps so far, oldest first. A step's `checkpointId` can be a new task's `from.checkpoint`."""
    return await tasks.history(name)
