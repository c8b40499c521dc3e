"""Lead back to a form that was not acted on, with its text. Only sending it again does anything."""

from fastapi import APIRouter, Request, Response

from research_core.kube import plans
from research_core.kube.client import SCHEDULES, TASKS, ApiError
from research_core.kube.rights import may
from research_core.kube.tasks import NotPublishedError, Tasks
from research_core.kube.watches import Watches
from research_gateway import problems
from research_gateway.access import Namespace, TaskName, WatchName
from research_gateway.pages import asking, csrf, notices, planning, views, watch_pages
from research_gateway.pages.rendering import page, see, tasks_url, watches_url
from research_gateway.pages.unsent import BUTTONS, WATCH_BUTTONS, Unsent
from research_gateway.pages.visitor import SignedIn, Visitor
from research_gateway.problems import Problem

_SEND_AGAIN = "This was not sent, and your text was kept. Check it, and send it again."

router = APIRouter()


@router.post("/unsent", dependencies=csrf.CHECKED)
async def back_to_the_form(request: Request, visitor: SignedIn) -> Response:
    """For an error page's button, once a proxy has a new token or the cluster is back."""
    unsent = Unsent.of(request)
    return await to_form(request, visitor, unsent) if unsent else see("/")


async def _page_of_the_form(namespace: Namespace, name: TaskName) -> Response:
    """A proxy that signs someone in again, and a browser that restores a tab, repeat a POST as a GET."""
    return see(tasks_url(namespace, name))


async def _page_of_the_watch(namespace: Namespace, name: WatchName) -> Response:
    return see(watches_url(namespace, name))


for _action in (*BUTTONS, "follow-up", "replan", "watch"):
    router.add_api_route(f"/namespaces/{{namespace}}/tasks/{{name}}/{_action}", _page_of_the_form)
for _action in WATCH_BUTTONS:
    router.add_api_route(f"/namespaces/{{namespace}}/watches/{{name}}/{_action}", _page_of_the_watch)


async def to_form(request: Request, visitor: Visitor, unsent: Unsent) -> Response:
    """Lead back to the form after a sign-in. A button has no text to restore, so a redirect is enough."""
    if not (unsent.is_button and unsent.is_from(visitor.id)):
        return await form_page(request, visitor, unsent)
    try:
        if unsent.watch:
            await Watches(visitor.kube, unsent.namespace).get(unsent.watch)
        else:
            await Tasks(visitor.kube, unsent.namespace).get(unsent.task)
    except ApiError as error:
        if error.status == 404 and unsent.watch:
            return notices.leave(request, see(watches_url(unsent.namespace)), "watch-gone")
        if error.status == 404:
            return notices.leave(request, see(tasks_url(unsent.namespace)), "task-gone")
    return notices.leave(request, see(unsent.address), "not-done")


async def form_page(request: Request, visitor: Visitor, unsent: Unsent, status: int = 200) -> Response:
    """If the form is no longer to be had, the page says why and shows the text alone."""
    if not await _may_see(visitor, unsent):
        home = notices.leave(request, see("/"), "not-your-form")
        csrf.forget(request, home)  # or going back could send it in this person's name
        return home
    request.state.address = unsent.address
    try:
        return await _form_page(request, Tasks(visitor.kube, unsent.namespace), unsent, status)
    except (ApiError, NotPublishedError, Problem, ValueError) as error:
        context = {"heading": "That was not sent", "problem": problems.of(error), "unsent": unsent}
        return page(request, "error.html", status=status, **context)


async def _may_see(visitor: Visitor, unsent: Unsent) -> bool:
    """A new token may be another account's. Whoever may read the task would have seen its text anyway."""
    name, kind = (unsent.watch, SCHEDULES) if unsent.watch else (unsent.task, TASKS)
    return unsent.is_from(visitor.id) or await may(visitor.kube, "get", unsent.namespace, name, kind=kind)


async def _form_page(request: Request, tasks: Tasks, unsent: Unsent, status: int) -> Response:
    if unsent.watch:
        notices.show(request, notices.TEXTS["not-done"])
        watches = Watches(tasks.kube, tasks.namespace)
        return await watch_pages.watch_page(request, watches, unsent.watch, status=status)
    if not unsent.task:
        notice = f"{_SEND_AGAIN} {unsent.leftover}".strip()  # the form itself asks for the files again
        return await asking.form_page(request, tasks, unsent.values, status=status, notice=notice)
    task = await tasks.get(unsent.task)
    if unsent.is_button:
        notices.show(request, notices.TEXTS["not-done"])
        return await views.task_page(request, tasks, task, status=status)
    if unsent.action == "watch":
        errors = {"cadence": notices.TEXTS["not-done"]}
        return await views.task_page(request, tasks, task, status=status, values=unsent.values, errors=errors)
    if unsent.action == "follow-up":
        await tasks.report(task)  # without one, the page would have no box for the text
        errors = {"prompt": _SEND_AGAIN}  # which also brings the box, at the report's end, into view
        return await views.task_page(request, tasks, task, status=status, values=unsent.values, errors=errors)
    if cause := plans.why_closed(task):
        raise Problem(409, f"the plan can no longer be changed: {cause}")
    is_same_plan = unsent.values.get("revision") == plans.revision(task)
    changed = "The plan has changed meanwhile, and your text would replace that change."
    notices.show(request, _SEND_AGAIN if is_same_plan else f"{_SEND_AGAIN} {changed}")
    response = planning.form_page(request, task, unsent.values)
    response.status_code = status
    return response
