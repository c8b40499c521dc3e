"""Change a plan that awaits approval. The forms have a page of their own, which no live update can wipe."""

from collections.abc import Callable, Mapping

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError

from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.kube.client import ApiError, Object
from research_core.kube.plans import EditablePlan
from research_core.kube.tasks import Tasks
from research_gateway import problems
from research_gateway.access import TaskName
from research_gateway.pages import cookies, forms
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem

Values = Mapping[str, str]

_INPUTS = ("plan.questions", "outline", "words", "plan.guidance")
_PROVEN = [Depends(cookies.require_proof)]

router = APIRouter(prefix="/namespaces/{namespace}/tasks/{name}")


@router.get("/plan")
async def plan_page(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    task = await tasks.get(name)
    return form_page(request, task) if plans.on_offer(task) else see(tasks_url(tasks.namespace, name))


@router.post("/plan", dependencies=_PROVEN)
async def edit(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    return await _submit(request, tasks, name, _edit)


@router.post("/replan", dependencies=_PROVEN)
async def replan(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    return await _submit(request, tasks, name, _replan)


def _edit(task: ResearchTask, values: Values) -> Object:
    shown = EditablePlan.of(task)
    edited = EditablePlan(
        questions=plans.items(values.get("plan.questions", "").splitlines()),
        outline=values.get("outline", "").splitlines(),
        words=plans.number(values.get("words", "")),
        guidance=shown.guidance,
    )
    try:
        return plans.changes(shown, edited) | ({"approval": "Approved"} if values.get("approve") else {})
    except plans.NoQuestionsError as error:
        raise Problem.naming([("plan.questions", str(error))]) from None


def _replan(task: ResearchTask, values: Values) -> Object:
    guidance, earlier = values.get("plan.guidance"), task.spec.plan
    if not guidance:
        raise Problem.naming([("plan.guidance", "must not be blank")])
    if earlier and not earlier.questions and earlier.guidance == guidance:
        raise Problem.naming(
            [("plan.guidance", "the task already has this guidance; reword it to ask again")]
        )
    return plans.replanning(guidance)


async def _submit(
    request: Request, tasks: Tasks, name: str, patch_of: Callable[[ResearchTask, Values], Object]
) -> Response:
    task, values = await tasks.get(name), await forms.values_of(request)
    try:
        _require_the_plan_seen(task, values)
        await tasks.patch(name, patch_of(task, values), version=task.metadata.resource_version)
    except ValidationError as error:
        problem = Problem.invalid(error.errors())
    except (ApiError, Problem) as error:
        problem = problems.of(error)
    else:
        return see(tasks_url(tasks.namespace, name))
    if problem.status == 401:  # the error handler carries the text through the sign-in
        raise problem
    return form_page(request, task, values, problem)


def _require_the_plan_seen(task: ResearchTask, values: Values) -> None:
    if cause := plans.why_not_on_offer(task):
        raise Problem(409, f"the plan cannot be changed now: {cause}")
    if values.get("revision") != plans.revision(task):
        raise Problem(409, "someone else has changed the plan; send your text again to replace theirs")


def form_page(
    request: Request, task: ResearchTask, typed: Values | None = None, problem: Problem | None = None
) -> Response:
    shown = EditablePlan.of(task)
    values = {
        "plan.questions": "\n".join(shown.questions),
        "outline": "\n".join(shown.outline),
        "words": str(shown.words or ""),
        "plan.guidance": shown.guidance,
    }
    return page(
        request,
        "edit_plan.html",
        status=problem.status if problem else 200,
        namespace=task.metadata.namespace,
        task=task,
        values=values | dict(typed or {}),
        errors=forms.errors_of(problem, _INPUTS) if problem else {},
    )
