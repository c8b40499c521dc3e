"""The pages that show tasks."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from markupsafe import Markup

from research_core.api.status import Citations, Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.tasks import NotPublishedError, Tasks, finished
from research_core.report.formats import FORMATS
from research_core.text import one_line
from research_gateway import access, listing, reports
from research_gateway.access import TaskName
from research_gateway.pages import cookies
from research_gateway.pages.rendering import fragment, page
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem
from research_gateway.progress import Progress, following, steps_of

ROWS_A_PAGE = 50
MOST_TASKS = 5000  # the API server sorts only by name, so finding the newest means reading them all
_REGIONS = ("state", "plan", "work", "controls")

_EXTENSIONS = [format.extension for format in FORMATS]
Extension = Annotated[
    str, Path(pattern=f"^({'|'.join(_EXTENSIONS)})$", json_schema_extra={"enum": _EXTENSIONS})
]

router = APIRouter(prefix="/namespaces/{namespace}")


@dataclass(frozen=True)
class _Row:
    name: str
    question: str
    phase: Phase | None
    created: datetime
    citations: Citations | None


@router.get("/tasks")
async def task_list(
    request: Request, tasks: VisitorsTasks, q: str = "", number: Annotated[int, Query(alias="page", ge=1)] = 1
) -> Response:
    rows, complete = await _rows(tasks, q.casefold().split())
    response = page(
        request,
        "tasks.html",
        namespace=tasks.namespace,
        rows=rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE],
        total=len(rows),
        unread_after=None if complete else MOST_TASKS,
        q=q,
        number=number,
        more=len(rows) > number * ROWS_A_PAGE,
        may_create=await access.may(tasks.kube, "create", tasks.namespace),
    )
    cookies.keep_namespace(request, response, tasks.namespace)
    return response


async def _rows(tasks: Tasks, words: list[str]) -> tuple[list[_Row], bool]:
    """The tasks that have all the words, newest first, and whether every task was read."""
    rows, after, size = [], "", 250
    for _ in range(MOST_TASKS // size):
        found = await listing.read_page(tasks, limit=size, after=after)
        for task in found.items:
            name, question, status = task.metadata.name, reports.question(task), task.status
            text = f"{name} {question} {status.phase or Phase.PENDING}".casefold()
            if all(word in text for word in words):
                created = task.metadata.creation_timestamp or datetime.now(UTC)
                rows.append(
                    _Row(name, one_line(question[:1000], 200), status.phase, created, status.citations)
                )
        if not (after := found.next or ""):
            break
    return sorted(rows, key=lambda row: row.created, reverse=True), not after


@router.get("/new")
async def new_task(request: Request, tasks: VisitorsTasks) -> Response:
    return page(request, "new.html", namespace=tasks.namespace, values={}, errors={})


@router.get("/tasks/{name}")
async def one_task(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    return await task_page(request, tasks, await tasks.get(name))


async def task_page(
    request: Request,
    tasks: Tasks,
    task: ResearchTask,
    *,
    status: int = 200,
    values: Mapping[str, str] | None = None,
    errors: Mapping[str, str] | None = None,
) -> Response:
    """The report if there is one, and else the run. `values` and `errors` are the follow-up form's."""
    context = await _context(tasks, task.metadata.name)
    context |= {"task": task, "steps": await steps_of(tasks, task), "outage": False, "unreadable": ""}
    template = "task.html"
    if finished(task) and task.status.report:
        try:
            markdown = await tasks.report(task)
            article = await reports.article(tasks, task, markdown)
        except (ApiError, NotPublishedError) as error:
            if isinstance(error, ApiError) and error.status != 403:
                raise
            context["unreadable"] = str(error)
        else:
            template = "report.html"
            heading = re.search("<h1.*?</h1>", article, re.DOTALL)
            context |= {"article": article, "title": Markup(heading[0]).striptags() if heading else None}
    return page(request, template, status=status, values=values or {}, errors=errors or {}, **context)


async def _context(tasks: Tasks, name: str) -> dict[str, Any]:
    """What the templates of a task need and does not change. The rights only hide buttons that would fail."""
    asked = {"create": "", "patch": name, "delete": name}
    answers = await asyncio.gather(
        *(access.may(tasks.kube, verb, tasks.namespace, target) for verb, target in asked.items())
    )
    return {"namespace": tasks.namespace, "may": dict(zip(asked, answers, strict=True))}


@router.get("/tasks/{name}/report.{extension}")
async def download(tasks: VisitorsTasks, name: TaskName, extension: Extension) -> Response:
    task = await tasks.get(name)
    format = next(format for format in FORMATS if format.extension == extension)
    content = await reports.export(tasks, task, await tasks.report(task), format)
    headers = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    return Response(content, media_type=format.media_type, headers=headers)


async def _live(
    request: Request, tasks: VisitorsTasks, name: TaskName
) -> AsyncIterator[tuple[Progress, dict[str, Any]]]:
    async with following(request, tasks, name) as progress:
        yield progress, await _context(tasks, name) | {"csrf": cookies.proof(request)}


@router.get("/tasks/{name}/live", response_class=EventSourceResponse)
async def live(
    feed: Annotated[tuple[Progress, dict[str, Any]], Depends(_live)],
) -> AsyncIterator[ServerSentEvent]:
    """Each region of the task's page as it changes, so that the script needs no templates of its own."""
    progress, context = feed
    sent: dict[str, str] = {}
    try:
        async for now in progress:
            if finished(now.task):
                yield ServerSentEvent(event="end", data={})
                return
            for region in _REGIONS:
                html = fragment(
                    f"live/{region}.html", task=now.task, steps=now.steps, outage=now.outage, **context
                )
                if sent.get(region) != html:
                    sent[region] = html
                    yield ServerSentEvent(event="region", data={"id": region, "html": html})
    except Problem as problem:
        yield ServerSentEvent(event="problem", data=problem.details().wire())
