"""A report, or its changes, as a file to save."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from research_core.report.formats import FORMATS
from research_gateway import reports, revisions
from research_gateway.access import TaskName
from research_gateway.pages.visitor import VisitorsTasks

_EXTENSIONS = [format.extension for format in FORMATS]
Extension = Annotated[
    str, Path(pattern=f"^({'|'.join(_EXTENSIONS)})$", json_schema_extra={"enum": _EXTENSIONS})
]

router = APIRouter(prefix="/namespaces/{namespace}")


@router.get("/tasks/{name}/report.{extension}")
async def download(
    request: Request, tasks: VisitorsTasks, name: TaskName, extension: Extension, passages: bool = False
) -> Response:
    task = await tasks.get(name)
    format = next(format for format in FORMATS if format.extension == extension)
    markdown = await tasks.report(task)
    content = await reports.export(request, tasks, task, markdown, format, with_passages=passages)
    return Response(content, media_type=format.media_type, headers=reports.as_attachment(name, format))


@router.get("/tasks/{name}/changes.md")
async def download_changes(tasks: VisitorsTasks, name: TaskName) -> Response:
    markdown, format = await tasks.changes(await revisions.with_changes(tasks, name)), FORMATS[0]
    headers = reports.as_attachment(f"{name}-changes", format)
    return Response(markdown, media_type=format.media_type, headers=headers)
