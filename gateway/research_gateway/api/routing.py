"""What the routes under /v1 share: their caller, their prefix, and their failures as OpenAPI lists them."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from research_core.kube.client import Kube
from research_core.kube.tasks import Tasks
from research_core.kube.watches import Watches
from research_gateway import access
from research_gateway.access import Namespace
from research_gateway.problems import MEDIA_TYPE

_FAILURES = {
    400: "The body is malformed, or the cluster's admission refused it.",
    401: "There is no token, or the cluster does not accept it.",
    403: "The token lacks the right, or a quota or the namespace's room for files is full.",
    404: "There is no such task, watch or namespace.",
    406: "The caller accepts none of the report's formats.",
    408: "The upload stalled, or took too long.",
    409: "The task has not published this yet, or ended without it.",
    410: "The continue token has expired.",
    413: "The body is too large, or has too many files.",
    415: "The body's Content-Type is not one that the route takes.",
    422: "A field or a parameter is invalid; `errors` names it.",
    429: "The API server is too busy.",
    502: "The cluster holds a task or a file that cannot be read.",
    503: "The API server is unavailable, or the gateway is busy with other uploads or exports.",
}


def fails(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    return {status: {"description": _FAILURES[status], "content": content} for status in statuses}


async def _caller(request: Request) -> Kube:
    # Never the pages' cookie: a browser would attach it to another site's request too.
    return access.connect(request, access.bearer_token(request))


async def _tasks(kube: Annotated[Kube, Depends(_caller)], namespace: Namespace) -> Tasks:
    return Tasks(kube, namespace)


CallersTasks = Annotated[Tasks, Depends(_tasks)]


async def _watches(kube: Annotated[Kube, Depends(_caller)], namespace: Namespace) -> Watches:
    return Watches(kube, namespace)


CallersWatches = Annotated[Watches, Depends(_watches)]


def task_router() -> APIRouter:
    return router_of("tasks")


def router_of(collection: str) -> APIRouter:
    return APIRouter(
        prefix=f"/v1/namespaces/{{namespace}}/{collection}",
        responses=fails(401, 403, 404, 422, 429, 502, 503),
        generate_unique_id_function=lambda route: route.name,
    )
