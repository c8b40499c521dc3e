"""Put the API, the pages, MCP and the probes together."""

import asyncio

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from research_core.kube.artifacts import DamagedFileError
from research_core.kube.client import ApiError, Kube
from research_core.kube.tasks import NotPublishedError
from research_gateway import problems
from research_gateway.api import openapi, results, routes, watches
from research_gateway.guard import PROBES, Guard
from research_gateway.mcp import endpoint as mcp
from research_gateway.negotiation import best_type
from research_gateway.pages import (
    actions,
    asking,
    assets,
    downloads,
    errors,
    planning,
    returning,
    sign_in,
    task_list,
    views,
    watch_pages,
)
from research_gateway.profiles import Profiles

_ROUTERS = (
    routes.router,
    results.router,
    watches.router,
    openapi.router,
    sign_in.router,
    returning.router,
    task_list.router,
    views.router,
    downloads.router,
    asking.router,
    planning.router,
    watch_pages.router,
    actions.router,
    assets.router,
)
_FAILURES = (
    problems.Problem,
    ApiError,
    NotPublishedError,
    HTTPException,
    ClientDisconnect,
    RequestValidationError,
    ValidationError,
    DamagedFileError,
    Exception,  # Starlette raises this one again, and so it is logged
)


def create_app(kube: Kube, stopping: asyncio.Event, profiles: Profiles | None = None) -> ASGIApp:
    """`kube` must have no login of its own. Setting `stopping` ends the event streams and waits."""
    app = FastAPI(
        docs_url=None,  # both viewers load from a CDN
        redoc_url=None,
        openapi_url=None,
        redirect_slashes=False,  # behind a TLS proxy the redirect would lead to plain HTTP
        exception_handlers=dict.fromkeys(_FAILURES, _failed),
    )
    app.state.kube, app.state.stopping, app.state.profiles = kube, stopping, profiles
    for router in _ROUTERS:
        app.include_router(router)
    app.router.routes += mcp.routes()
    for path in PROBES:
        app.add_api_route(path, _alive, methods=["GET", "HEAD"])
    return Guard(app, _failed)


async def _alive() -> Response:
    # Not a check of the API server: in an outage callers should get a 503, not a Service with no pods.
    return PlainTextResponse("ok\n")


async def _failed(request: Request, error: Exception) -> Response:
    problem = problems.of(error)
    if request.scope["path"] in mcp.PATHS:
        return mcp.refusal(problem)
    if problem.status == 405:
        problem.headers["Allow"] = _allowed(request) or problem.headers["Allow"]
    # A caller with no preference gets a page from a page's address, and a problem from an unknown one.
    offers = ["text/html", problems.MEDIA_TYPE]
    wanted = best_type(request.headers.get("Accept"), offers if "route" in request.scope else offers[::-1])
    if wanted == "text/html" and not request.scope["path"].startswith("/v1/"):
        return await errors.response(request, problem)
    return problem.response()


def _allowed(request: Request) -> str:
    """The methods of every route with this path. Starlette names only those of the first."""
    known = (route for router in _ROUTERS for route in router.routes if isinstance(route, APIRoute))
    matching = (route for route in known if route.path_regex.match(request.scope["path"]))
    return ", ".join(sorted({method for route in matching for method in route.methods or ()}))
