"""The routes for what a task has published. A docstring here is its operation's description in OpenAPI."""

from typing import Annotated

from fastapi import Query, Request, Response

from research_core.api.changes import Changes
from research_core.api.evidence import Evidence
from research_core.api.published import Step
from research_core.report.formats import FORMATS
from research_gateway import reports, revisions
from research_gateway.access import TaskName
from research_gateway.api.routing import CallersTasks, fails, task_router
from research_gateway.negotiation import best_type
from research_gateway.problems import Problem

_BY_TYPE = {format.media_type: format for format in FORMATS}
_BY_NAME = {format.name: format for format in FORMATS}
_FormatName = Annotated[
    str,
    Query(
        alias="format",
        description="In place of `Accept`.",
        pattern=f"^({'|'.join(_BY_NAME)})$",
        json_schema_extra={"enum": [*_BY_NAME]},
        default_factory=str,
    ),
]
_Passages = Annotated[bool, Query(description="End a Word file, a PDF or a printed page with the passages.")]

router = task_router()


@router.get(
    "/{name}/report",
    response_class=Response,
    responses=fails(406, 409)
    | {200: {"content": {media_type: {"schema": {"type": "string"}} for media_type in _BY_TYPE}}},
)
async def get_report(
    request: Request, tasks: CallersTasks, name: TaskName, named: _FormatName, passages: _Passages = False
) -> Response:
    """The report as Markdown or, by `Accept`, as one HTML page whose citations open, a Word file or a PDF."""
    task = await tasks.get(name)
    markdown = await tasks.report(task)
    format = _BY_NAME.get(named) or _BY_TYPE.get(best_type(request.headers.get("Accept"), [*_BY_TYPE]) or "")
    if format is None:
        raise Problem.naming([("Accept", f"must allow {' or '.join(_BY_TYPE)}")], 406)
    content = await reports.export(request, tasks, task, markdown, format, with_passages=passages)
    headers = reports.as_attachment(name, format) if isinstance(content, bytes) else {}
    return Response(content, media_type=format.media_type, headers=headers | {"Vary": "Accept"})


@router.get("/{name}/evidence", responses=fails(409), response_model_exclude_none=True)
async def get_evidence(tasks: CallersTasks, name: TaskName) -> Evidence:
    """Each claim of the report, with its verdict, its checker and its passage."""
    return await tasks.evidence(name)


@router.get("/{name}/changes", responses=fails(409), response_model_exclude_none=True)
async def get_changes(tasks: CallersTasks, name: TaskName) -> Changes:
    """What a refresh or a reissue changed: each claim before and after, and the sources that were lost."""
    return await revisions.changes_of(tasks, name)


@router.get(
    "/{name}/changes.md",
    response_class=Response,
    responses=fails(409) | {200: {"content": {"text/markdown": {"schema": {"type": "string"}}}}},
)
async def get_changes_as_markdown(tasks: CallersTasks, name: TaskName) -> Response:
    """The same for people to read."""
    return Response(
        await tasks.changes(await revisions.with_changes(tasks, name)), media_type="text/markdown"
    )


@router.get("/{name}/history", responses=fails(409))
async def get_history(tasks: CallersTasks, name: TaskName) -> list[Step]:
    """The steps so far, oldest first. A step's `checkpointId` can be a new task's `from.checkpoint`."""
    return await tasks.history(name)
