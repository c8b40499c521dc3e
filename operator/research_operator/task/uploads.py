"""Delete a finished task's uploads once their text is saved, to spare etcd."""

import logging
from functools import partial

from research_core.api.names import UPLOAD_LABEL
from research_core.api.task import MAX_FILES, ResearchTask
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, ApiError, Object
from research_core.store import progress
from research_operator.cache import controller_of
from research_operator.context import Context

log = logging.getLogger(__name__)


async def remove_saved(context: Context, task: ResearchTask) -> None:
    """One whose text was never saved stays for a retry to read, until the task is deleted."""
    listed = task.spec.sources.config_maps if task.spec.sources else []
    if not any(map(uploads.is_upload, listed)):
        return
    saved = await context.database.run(partial(progress.saved_origins, thread_id=task.metadata.uid))
    edited_out = sorted(saved.difference(listed))[:MAX_FILES]  # a runner wrote these, so they are bounded
    for name in [*listed, *edited_out]:
        if name in saved and uploads.is_upload(name):
            await _remove(context, task, name)


async def _remove(context: Context, task: ResearchTask, name: str) -> None:
    if (first := await _own_part(context, task, name)) is None:
        return
    # The first part goes last, since it leads to the others if this is cut short.
    for part in (uploads.parts_of(first) or [name])[1:]:
        if metadata := await _own_part(context, task, part):
            await _delete(context, metadata)
    await _delete(context, first)


async def _own_part(context: Context, task: ResearchTask, name: str) -> Object | None:
    metadata = await context.kube.metadata(CONFIG_MAPS, task.metadata.namespace, name)
    if metadata is None or metadata.get("labels", {}).get(UPLOAD_LABEL) != "true":
        return None
    return metadata if controller_of({"metadata": metadata}).get("uid") == task.metadata.uid else None


async def _delete(context: Context, part: Object) -> None:
    context.lease.require()
    try:
        await context.kube.delete(CONFIG_MAPS, part["namespace"], part["name"], uid=part["uid"])
    except ApiError as error:
        if error.unavailable or error.status == 401:
            raise
        # A policy that protects ConfigMaps must not keep the task's login alive.
        log.warning("The upload %s stays until its task is deleted: %s", part["name"], error)
