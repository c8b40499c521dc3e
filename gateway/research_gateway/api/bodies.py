"""Read JSON bodies. FastAPI would do so before it asks for a token, and take "no" for false."""

from typing import Any, TypeVar

from fastapi import Request
from pydantic import ValidationError

from research_core.api.base import Model
from research_core.api.task import TaskSpec
from research_core.kube.client import Object
from research_gateway.api.models import CHANGEABLE_FIELDS, TaskChanges
from research_gateway.problems import Problem

M = TypeVar("M", bound=Model)

JSON = ("application/json",)
MERGE_PATCH = (*JSON, "application/merge-patch+json")
_FROZEN = {field.alias for field in TaskSpec.model_fields.values()} - set(CHANGEABLE_FIELDS)


async def read_spec(request: Request) -> TaskSpec:
    return await _read(request, TaskSpec, JSON)


async def read_changes(request: Request) -> Object:
    """The merge patch for the spec, with the nulls that the caller sent."""
    try:
        changes = await _read(request, TaskChanges, MERGE_PATCH)
    except Problem as problem:
        if frozen := [error.field for error in problem.errors if error.field in _FROZEN]:
            message = f"cannot be changed; only {', '.join(CHANGEABLE_FIELDS)} can"
            raise Problem.naming((field, message) for field in frozen) from None
        raise
    return changes.model_dump(mode="json", exclude_unset=True)


def documented(model: type[Model], media_types: tuple[str, ...], example: Object) -> dict[str, Any]:
    """A route's `openapi_extra` for such a body."""
    content = {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}, "example": example}
    return {"requestBody": {"required": True, "content": dict.fromkeys(media_types, content)}}


async def _read(request: Request, model: type[M], media_types: tuple[str, ...]) -> M:
    # This is also the guard against CSRF behind a proxy that turns its cookie into a token: another
    # site cannot send these types without a preflight, which the gateway never grants.
    if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() not in media_types:
        raise Problem.naming([("Content-Type", f"must be {' or '.join(media_types)}")], 415)
    try:
        return model.model_validate_json(await request.body(), strict=True, by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            raise Problem(400, first["msg"]) from None
        raise Problem.invalid(error.errors()) from None
