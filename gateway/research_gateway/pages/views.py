"""A task's page: its run as it goes, and then its report."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from markupsafe import Markup

from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.tasks import NotPublishedError, Tasks, finished
from research_gateway import access, reports
from research_gateway.access import TaskName
from research_gateway.pages import cookies
from research_gateway.pages.rendering import fragment, page
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem
from research_gateway.progress import Progress, following, steps_of

_REGIONS = ("state", "plan", "work", "controls")

router = APIRouter(prefix="/namespaces/{namespace}")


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
