"""Read the API's bodies. FastAPI would do so before it asks for a token, and take "no" for false."""

import contextlib
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from fastapi import Request
from pydantic import ValidationError

from research_core.api.base import Model
from research_core.api.task import MAX_FILES, TaskSpec
from research_core.kube.client import Object
from research_core.kube.tasks import Tasks
from research_gateway import attachments, guard, multipart, origins
from research_gateway.api.models import CHANGEABLE_FIELDS, Refresh, TaskChanges
from research_gateway.multipart import FILES, SPEC, File
from research_gateway.problems import Problem

M = TypeVar("M", bound=Model)

JSON = ("application/json",)
MERGE_PATCH = (*JSON, "application/merge-patch+json")
MULTIPART = "multipart/form-data"
_FROZEN = {field.alias for field in TaskSpec.model_fields.values()} - set(CHANGEABLE_FIELDS)


@contextlib.asynccontextmanager
async def new_task(request: Request, tasks: Tasks) -> AsyncIterator[tuple[TaskSpec, list[File]]]:
    """The spec, and the files that came with it."""
    if not guard.may_carry_files(request):
        yield await read(request, TaskSpec, (*JSON, MULTIPART)), []
        return
    if origins.is_foreign(request):  # unlike JSON, any site can send multipart with no preflight
        raise Problem(403, "a page of another origin may not start a task")
    declared = int(request.headers.get("Content-Length", 0))
    if refusal := multipart.size_refusal(declared - guard.MAX_BODY_BYTES):
        raise refusal
    async with attachments.receiving(request, tasks, stop_at_refusal=True) as body:
        if body.refusal:
            raise body.refusal
        names = [name for name, _ in body.texts]
        faults = [(name, f"unknown part; the task's fields go in {SPEC}") for name in names if name != SPEC]
        if names.count(SPEC) != 1:
            faults.append((SPEC, "send one part of this name, with the task's spec as JSON"))
        if faults:
            raise Problem.naming(faults)
        yield _parse(TaskSpec, body.texts[0][1]), body.files


async def read_changes(request: Request) -> Object:
    """The merge patch for the spec, with the nulls that the caller sent."""
    try:
        changes = await read(request, TaskChanges, MERGE_PATCH)
    except Problem as problem:
        if frozen := [error.field for error in problem.errors if error.field in _FROZEN]:
            message = f"cannot be changed; only {', '.join(CHANGEABLE_FIELDS)} can"
            raise Problem.naming((field, message) for field in frozen) from None
        raise
    return changes.model_dump(mode="json", exclude_unset=True)


async def read_refresh(request: Request) -> Refresh:
    if await request.body():
        return await read(request, Refresh)
    if origins.is_foreign(request):  # any site can send a POST without a body, with no preflight
        raise Problem(403, "a page of another origin may not start a task")
    return Refresh()


def documented(
    model: type[Model], media_types: tuple[str, ...], example: Object, *, required: bool = True
) -> dict[str, Any]:
    """A route's `openapi_extra` for a body that `read` reads, and that FastAPI so does not know."""
    content = {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}, "example": example}
    return {"requestBody": {"required": required, "content": dict.fromkeys(media_types, content)}}


def documented_with_files(example: Object) -> dict[str, Any]:
    """The `openapi_extra` for a new task, which may also come as multipart."""
    extra = documented(TaskSpec, JSON, example)
    content = extra["requestBody"]["content"]
    files = {
        "description": "Files to research, each with a file name. They may have 20 MiB together.",
        "type": "array",
        "maxItems": MAX_FILES,
        "items": {"type": "string", "format": "binary"},
    }
    content[MULTIPART] = {
        "schema": {
            "type": "object",
            "required": [SPEC],
            "properties": {SPEC: content[JSON[0]]["schema"], FILES: files},
            "additionalProperties": False,
        },
        "encoding": {SPEC: {"contentType": JSON[0]}},
    }
    return extra


async def read(request: Request, model: type[M], media_types: tuple[str, ...] = JSON) -> M:
    # This is also the guard against CSRF behind a proxy that turns its cookie into a token: another
    # site cannot send JSON's types without a preflight, which the gateway never grants.
    if guard.media_type(request) not in media_types:
        raise Problem.naming([("Content-Type", f"must be {' or '.join(media_types)}")], 415)
    return _parse(model, await request.body())


def _parse(model: type[M], content: bytes) -> M:
    try:
        return model.model_validate_json(content.removeprefix(BOM_UTF8), strict=True, by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            raise Problem(400, first["msg"]) from None
        raise Problem.invalid(error.errors()) from None
