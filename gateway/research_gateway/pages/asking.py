"""The forms that start a task: a new question, a follow-up, and another try."""

from collections.abc import Mapping

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError

from research_core.api.task import TaskSpec
from research_core.kube.client import ApiError
from research_core.kube.tasks import Tasks, spec_from
from research_gateway import problems
from research_gateway.access import TaskName
from research_gateway.pages import cookies, forms
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.views import task_page
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem
from research_gateway.submission import submit_once

_PROVEN = [Depends(cookies.require_proof)]

router = APIRouter(prefix="/namespaces/{namespace}")


@router.get("/new")
async def new_task(request: Request, tasks: VisitorsTasks) -> Response:
    return await form_page(request, tasks, {})


async def form_page(
    request: Request,
    tasks: Tasks,
    values: Mapping[str, str],
    errors: Mapping[str, str] | None = None,
    status: int = 200,
    notice: str = "",
) -> Response:
    """The form for a new task, filled in with `values` as `forms.values_of` gives them."""
    context = {"values": values, "errors": errors or {}, "notice": notice}
    return page(request, "new.html", status=status, namespace=tasks.namespace, **context)


@router.post("/tasks", dependencies=_PROVEN)
async def ask(request: Request, tasks: VisitorsTasks) -> Response:
    values = await forms.values_of(request)
    try:
        return await _start(tasks, forms.spec_of(values), values)
    except (ApiError, Problem) as error:
        problem = problems.of(error)
    if problem.status == 401:
        raise problem
    return await form_page(request, tasks, values, forms.errors_of(problem), problem.status)


@router.post("/tasks/{name}/follow-up", dependencies=_PROVEN)
async def follow_up(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source, values = await tasks.get(name), await forms.values_of(request)
    try:
        return await _start(tasks, spec_from(source, prompt=values.get("prompt", "")), values)
    except ValidationError as error:
        problem = Problem.invalid(error.errors())
    except (ApiError, Problem) as error:
        problem = problems.of(error)
    errors = {"prompt": forms.errors_of(problem).get("prompt", str(problem))}
    return await task_page(request, tasks, source, status=problem.status, values=values, errors=errors)


@router.post("/tasks/{name}/continue", dependencies=_PROVEN)
async def go_on(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source = await tasks.get(name)
    progress = source.status.progress
    if progress and progress.checkpoint_id:
        spec = spec_from(source)
    else:  # it saved nothing to go on from
        spec = source.spec.model_copy(update={"suspend": False})
    return await _start(tasks, spec, await forms.values_of(request))


async def _start(tasks: Tasks, spec: TaskSpec, values: dict[str, str]) -> Response:
    submitted = await submit_once(tasks, spec, forms.name_of(spec, values))
    return see(tasks_url(tasks.namespace, submitted.name))
