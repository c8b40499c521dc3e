"""Change a plan that awaits approval. The forms have a page of their own, which no live update can wipe."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from research_core import typed
from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.kube.client import ApiError, Object
from research_core.kube.plans import EditablePlan
from research_core.kube.tasks import Tasks
from research_gateway.access import TaskName
from research_gateway.pages import csrf, forms
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem

Values = Mapping[str, str]

_INPUTS = ("plan.questions", "outline", "words", "plan.guidance")
_TRIES = 3

router = APIRouter(prefix="/namespaces/{namespace}/tasks/{name}")


@router.get("/plan")
async def plan_page(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    task = await tasks.get(name)
    return form_page(request, task) if plans.on_offer(task) else see(tasks_url(tasks.namespace, name))


@router.post("/plan", dependencies=csrf.CHECKED)
async def edit(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    return await _submit(request, tasks, name, _edit, _is_edited)


@router.post("/replan", dependencies=csrf.CHECKED)
async def replan(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    return await _submit(request, tasks, name, _replan, _is_replanned)


def _edit(task: ResearchTask, values: Values) -> Object:
    approval = {"approval": "Approved"} if values.get("approve") else {}
    return _changes(EditablePlan.of(task), values) | approval


def _changes(shown: EditablePlan, values: Values) -> Object:
    edited = EditablePlan(
        questions=plans.items(values.get("plan.questions", "").splitlines()),
        outline=typed.headings(values.get("outline", "")),
        words=plans.number(values.get("words", "")),
        guidance=shown.guidance,
    )
    try:
        return plans.changes(shown, edited)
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


def _is_edited(task: ResearchTask, values: Values) -> bool:
    spec, shown = task.spec, EditablePlan.of(task)
    # The status may not have caught up with the spec yet.
    questions = spec.plan.questions if spec.plan and spec.plan.questions else shown.questions
    saved = replace(shown, questions=questions, outline=spec.outline or shown.outline)
    return (spec.approval == "Approved") == bool(values.get("approve")) and not _changes(saved, values)


def _is_replanned(task: ResearchTask, values: Values) -> bool:
    asked = task.spec.plan
    is_open = not plans.why_closed(task)
    return is_open and bool(asked and not asked.questions and asked.guidance == values.get("plan.guidance"))


async def _submit(
    request: Request,
    tasks: Tasks,
    name: str,
    patch_of: Callable[[ResearchTask, Values], Object],
    is_done: Callable[[ResearchTask, Values], bool],
) -> Response:
    """`is_done` recognises a double click, whose second request finds the plan changed by the first."""
    values = await forms.values_of(request)
    for _ in range(_TRIES):
        task = await tasks.get(name)
        try:
            is_stale = not plans.on_offer(task) or values.get("revision") != plans.revision(task)
            if not (is_stale and is_done(task, values)):
                _require_the_plan_seen(task, values)
                await tasks.patch(name, patch_of(task, values), version=task.metadata.resource_version)
            return see(tasks_url(tasks.namespace, name))
        except (ApiError, Problem, ValidationError) as error:
            problem = forms.to_show(error)
            # A write between the read and the patch need not have touched the plan.
            if not (isinstance(error, ApiError) and error.status == 409):
                break
    return form_page(request, task, values, problem)


def _require_the_plan_seen(task: ResearchTask, values: Values) -> None:
    if cause := plans.why_not_on_offer(task):
        raise Problem(409, f"the plan cannot be changed now: {cause}")
    if values.get("revision") != plans.revision(task):
        raise Problem(409, "someone else has changed the plan; send your text again to replace theirs")


def form_page(
    request: Request, task: ResearchTask, sent: Values | None = None, problem: Problem | None = None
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
        values=values | dict(sent or {}),
        errors=forms.errors_of(problem, _INPUTS) if problem else {},
    )
