"""The routes for watches. A docstring here is its operation's description in OpenAPI."""

from fastapi import Request, Response

from research_gateway import watching
from research_gateway.access import WatchName
from research_gateway.api import bodies
from research_gateway.api.models import NewWatch, WatchChanges, WatchList
from research_gateway.api.routing import CallersTasks, CallersWatches, fails, router_of
from research_gateway.watching import Watch

router = router_of("watches")


@router.post(
    "",
    status_code=201,
    responses=fails(400, 413, 415)
    | {200: {"model": Watch, "description": "The report is watched already, and nothing was changed."}}
    | {409: fails(409)[409] | {"description": "The task has no report, or its last watch is being ended."}},
    response_model_exclude_none=True,
    openapi_extra=bodies.documented(NewWatch, bodies.JSON, {"task": "idle-sessions", "cadence": "weekly"}),
)
async def create_watch(
    request: Request, response: Response, tasks: CallersTasks, watches: CallersWatches
) -> Watch:
    """Refresh a report again and again, with its task's profile and budget. `Location` is the watch's URL.

    If a TTL or a schedule will delete the task, the first refresh starts at once.
    """
    given = await bodies.read(request, NewWatch)
    schedule, is_new = await watching.start(tasks, given.task, given.cadence)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/namespaces/{tasks.namespace}/watches/{schedule.metadata.name}"
    return await watching.one(watches, schedule, is_new=is_new)


@router.get("", response_model_exclude_none=True)
async def list_watches(watches: CallersWatches) -> WatchList:
    """Every schedule of the namespace with `report: Changes`, however it was made."""
    return WatchList(items=await watching.every(watches))


@router.get("/{name}", response_model_exclude_none=True)
async def get_watch(watches: CallersWatches, name: WatchName) -> Watch:
    """One watch, with its changes over time."""
    return await watching.one(watches, await watches.get(name))


@router.patch(
    "/{name}",
    responses=fails(400, 413, 415),
    response_model_exclude_none=True,
    openapi_extra=bodies.documented(WatchChanges, bodies.MERGE_PATCH, {"suspend": True}),
)
async def change_watch(request: Request, watches: CallersWatches, name: WatchName) -> Watch:
    """Pause or resume a watch."""
    given = await bodies.read(request, WatchChanges, bodies.MERGE_PATCH)
    return await watching.one(watches, await watches.pause(name, given.suspend))


@router.delete("/{name}", status_code=204)
async def end_watch(watches: CallersWatches, name: WatchName) -> None:
    """End a watch. Its tasks and their reports are kept."""
    await watches.end(name)
