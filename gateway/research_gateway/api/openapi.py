"""The OpenAPI document, from the routes and the models."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from research_core.api.base import Model
from research_gateway.api import results, routes, watches
from research_gateway.api.models import NewWatch, Refresh, TaskChanges, WatchChanges
from research_gateway.problems import ProblemDetails

router = APIRouter()


@router.get("/openapi.json")
async def serve_document() -> dict[str, Any]:
    return document()


@cache
def document() -> dict[str, Any]:
    spec = get_openapi(
        title="Research gateway",
        version=version("research-operator"),
        description="Start research tasks and collect their reports, with a Kubernetes bearer token.",
        routes=[*routes.router.routes, *results.router.routes, *watches.router.routes],
        separate_input_output_schemas=False,
    )
    # The routes name these only by reference, so FastAPI has not seen them.
    unseen: list[type[Model]] = [TaskChanges, Refresh, NewWatch, WatchChanges, ProblemDetails]
    _, schemas = models_json_schema(
        [(model, "validation") for model in unseen], ref_template="#/components/schemas/{model}"
    )
    components = spec["components"]
    components["schemas"] = schemas["$defs"] | components["schemas"]
    # The model turns a number into the string that the cluster stores.
    components["schemas"]["Budget"]["properties"]["cost"]["anyOf"].append({"type": "number", "minimum": 0})
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return spec | {"security": [{"token": []}]}
