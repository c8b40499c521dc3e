"""Create a task at most once for a key. The key gives the name, so the API server settles every race."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from research_core.api.base import GROUP
from research_core.api.task import WEB, ResearchTask, Sources, TaskSpec
from research_core.kube.client import ApiError
from research_core.kube.tasks import Tasks
from research_core.kube.uploads import NoRoom
from research_gateway import uploading
from research_gateway.multipart import FILES, File
from research_gateway.problems import Problem

# The spec itself cannot tell a repeat from another request, since parts of it may change later.
REQUEST_ANNOTATION = f"{GROUP}/request-sha256"


@dataclass(frozen=True)
class Submitted:
    name: str
    replayed: bool


def uses_web(sources: Sources, *, has_files: bool = False) -> bool:
    """Whether a task with these sources, and no inherited ones, searches and reads the web."""
    return not (has_files or sources.documents) if sources.use is None else WEB in sources.use


def fingerprint(spec: TaskSpec, files: Sequence[File] = ()) -> str:
    """The same for two bodies that differ only in their order, or in spelling out a default."""
    fields = spec.model_dump(mode="json", exclude_defaults=True)
    if files:
        fields[FILES] = sorted({(name, sha256(content).hexdigest()) for name, content in files})
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def name_of_key(key: str) -> str:
    return f"task-{sha256(key.encode()).hexdigest()[:20]}"


async def submit_once(tasks: Tasks, spec: TaskSpec, name: str, files: Sequence[File] = ()) -> Submitted:
    digest = fingerprint(spec, files)
    with uploading.explained():
        try:
            await uploading.create(tasks, spec, name, {REQUEST_ANNOTATION: digest}, files)
        except (ApiError, NoRoom) as refusal:
            earlier = await _earlier(tasks, name, refusal)
            if earlier and earlier.metadata.annotations.get(REQUEST_ANNOTATION) != digest:
                message = f"was already used with a different body, for the task {name}"
                raise Problem.naming([("Idempotency-Key", message)]) from None
            if earlier and files:
                await uploading.complete(tasks, earlier, files)
            return Submitted(name, replayed=True)
    return Submitted(name, replayed=False)


async def _earlier(tasks: Tasks, name: str, refusal: ApiError | NoRoom) -> ResearchTask | None:
    """The task that made the create fail; None if there is one that the caller may not read."""
    exists = isinstance(refusal, ApiError) and refusal.reason == "AlreadyExists"
    # A quota is checked before the name, so the repeat of the task that filled it is refused as one too many.
    is_full = isinstance(refusal, NoRoom) or (refusal.status == 403 and "exceeded quota" in str(refusal))
    # `uploads.create` adds a note only if this very request made the task, and then tried to undo that.
    if not (exists or is_full) or hasattr(refusal, "__notes__"):
        raise refusal
    try:
        return await tasks.get(name)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        if not exists:
            raise refusal from None
        if error.status == 404:
            raise Problem(409, f"this request already made the task {name}, which was just deleted") from None
        return None
