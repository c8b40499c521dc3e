"""A task's page: its run as it goes, and then its report."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.tasks import NotPublishedError, Tasks
from research_core.report.writers.html import article
from research_gateway import access, problems
from research_gateway.access import TaskName
from research_gateway.pages import csrf, revised
from research_gateway.pages.rendering import fragment, page
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem
from research_gateway.progress import ProgressFeed, following, steps_of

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
    """The report if there is one, and else the run. `values` and `errors` are those of its forms."""
    task = await tasks.with_question(task)
    context = await _context(tasks, task.metadata.name)
    context |= {"task": task, "steps": await steps_of(tasks, task), "outage": False, "unreadable": ""}
    template = "task.html"
    if task.status.finished and task.status.report:
        try:
            publication = await tasks.publication(task, await tasks.report(task))
        except (ApiError, NotPublishedError) as error:
            if isinstance(error, ApiError) and error.status != 403:
                raise
            context["unreadable"] = str(problems.of(error))
        else:
            template = "report.html"
            # In a thread, since a long report would hold up every other request.
            context["article"] = await asyncio.to_thread(article, publication)
            context["changed_claims"] = await asyncio.to_thread(revised.claims_html, publication)
            context["publication"] = publication
            context["changes"] = changes = publication.evidence.changes
            thorough = request.query_params.get("newer") == "all"
            context |= await revised.context(tasks, task, changes, thorough=thorough)
    return page(request, template, status=status, values=values or {}, errors=errors or {}, **context)


async def _context(tasks: Tasks, name: str) -> dict[str, Any]:
    """What a task's templates need that does not change while its page is open."""
    rights = await access.allowed(tasks.kube, tasks.namespace, {"create": "", "patch": name, "delete": name})
    return {"namespace": tasks.namespace, "may": rights}


async def _live(
    request: Request, tasks: VisitorsTasks, name: TaskName
) -> AsyncIterator[tuple[ProgressFeed, dict[str, Any]]]:
    async with following(request, tasks, name) as progress:
        yield progress, await _context(tasks, name) | {"csrf": csrf.token(request)}


@router.get("/tasks/{name}/live", response_class=EventSourceResponse)
async def live(
    feed: Annotated[tuple[ProgressFeed, dict[str, Any]], Depends(_live)],
) -> AsyncIterator[ServerSentEvent]:
    """Each region of the task's page as it changes, so that the script needs no templates of its own."""
    progress, context = feed
    sent: dict[str, str] = {}
    try:
        async for now in progress:
            if now.task.status.finished:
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
