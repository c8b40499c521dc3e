"""The routes for what a task has published. A docstring here is its operation's description in OpenAPI."""

from fastapi import Request, Response

from research_core.api.evidence import Evidence
from research_core.api.published import Step
from research_core.report.formats import FORMATS
from research_gateway import reports
from research_gateway.access import TaskName
from research_gateway.api.routing import CallersTasks, fails, task_router
from research_gateway.negotiation import best_type
from research_gateway.problems import Problem

_REPORT_TYPES = {format.media_type: format for format in FORMATS}

router = task_router()


@router.get(
    "/{name}/report",
    response_class=Response,
    responses=fails(406, 409)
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


@router.get("/{name}/evidence", responses=fails(409), response_model_exclude_none=True)
async def get_evidence(tasks: CallersTasks, name: TaskName) -> Evidence:
    """Each claim of the report, with its verdict, its checker and its passage."""
    return await tasks.evidence(name)


@router.get("/{name}/history", responses=fails(409))
async def get_history(tasks: CallersTasks, name: TaskName) -> list[Step]:
    """The steps so far, oldest first. A step's `checkpointId` can be a new task's `from.checkpoint`."""
    return await tasks.history(name)
