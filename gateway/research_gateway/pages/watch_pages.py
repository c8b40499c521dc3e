"""The pages of watches, and the forms that start, pause, resume and end one."""

from typing import Literal, cast, get_args

from fastapi import APIRouter, Request, Response

from research_core.kube.client import SCHEDULES, ApiError
from research_core.kube.watches import DEFAULT_CADENCE, Cadence, Watches
from research_gateway import access, watching
from research_gateway.access import TaskName, WatchName
from research_gateway.pages import csrf, forms, notices
from research_gateway.pages.rendering import page, see, watches_url
from research_gateway.pages.views import task_page
from research_gateway.pages.visitor import VisitorsTasks, VisitorsWatches
from research_gateway.problems import Problem

router = APIRouter(prefix="/namespaces/{namespace}")


@router.post("/tasks/{name}/watch", dependencies=csrf.CHECKED)
async def start(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source, values = await tasks.get(name), await forms.values_of(request)
    try:
        if (cadence := values.get("cadence") or DEFAULT_CADENCE) not in get_args(Cadence):
            raise Problem(422, "choose daily, weekly or monthly")
        schedule, is_new = await watching.start(tasks, name, cast(Cadence, cadence))
    except (ApiError, Problem) as error:
        problem = forms.to_show(error)
        errors = {"cadence": str(problem)}
        return await task_page(request, tasks, source, status=problem.status, values=values, errors=errors)
    shown = see(watches_url(tasks.namespace, schedule.metadata.name))
    return notices.leave(request, shown, "watch-started" if is_new else "watched-already")


@router.get("/watches")
async def watch_list(request: Request, watches: VisitorsWatches) -> Response:
    found, may = await watching.every(watches), await _rights(watches)
    return page(request, "watches.html", namespace=watches.namespace, watches=found, may=may)


@router.get("/watches/{name}")
async def one_watch(request: Request, watches: VisitorsWatches, name: WatchName) -> Response:
    return await watch_page(request, watches, name)


async def watch_page(request: Request, watches: Watches, name: str, *, status: int = 200) -> Response:
    watch, may = await watching.one(watches, await watches.get(name)), await _rights(watches, name)
    return page(request, "watch.html", status=status, namespace=watches.namespace, watch=watch, may=may)


@router.post("/watches/{name}/end", dependencies=csrf.CHECKED)
async def end(request: Request, watches: VisitorsWatches, name: WatchName) -> Response:
    try:
        await watches.end(name)
    except ApiError as error:
        # A second click finds it gone. A schedule of another kind stays, and must not be called ended.
        left = error.status == 404 and await watches.kube.metadata(SCHEDULES, watches.namespace, name)
        if error.status != 404 or (left and "deletionTimestamp" not in left):
            raise
    return notices.leave(request, see(watches_url(watches.namespace)), "watch-ended")


@router.post("/watches/{name}/{change}", dependencies=csrf.CHECKED)
async def steer(
    request: Request, watches: VisitorsWatches, name: WatchName, change: Literal["pause", "resume"]
) -> Response:
    await watches.pause(name, change == "pause")
    if (await forms.values_of(request)).get("from") == "list":
        return see(f"{watches_url(watches.namespace)}#watch-{name}")
    return see(watches_url(watches.namespace, name))


async def _rights(watches: Watches, name: str = "") -> dict[str, bool]:
    names = {"patch": name, "delete": name}
    return await access.allowed(watches.kube, watches.namespace, names, kind=SCHEDULES)
