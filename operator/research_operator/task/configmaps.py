"""Write a task's ConfigMap, and never a stranger's."""

from typing import NamedTuple

from research_core.api.names import child_name
from research_core.api.task import ResearchTask
from research_core.kube.artifacts import NOTE_ANNOTATION
from research_core.kube.client import CONFIG_MAPS, ApiError, Kube, Object
from research_operator.cache import controller_of
from research_operator.task import manifests


class Published(NamedTuple):
    name: str
    """The usual one, or with the task's UID if that was taken."""
    version: str

    @classmethod
    def of(cls, config_map: Object) -> "Published":
        return cls(config_map["metadata"]["name"], config_map["metadata"]["resourceVersion"])


async def publish(
    kube: Kube,
    task: ResearchTask,
    suffix: str,
    content: Object,
    *,
    trimmed: str = "",
    last: Published | None = None,
) -> Published:
    """Create or update it. With `last`, that takes one request unless someone else has written since."""
    notes = [f"{name} is gzipped." for name in content["binaryData"]] + ([trimmed] if trimmed else [])
    namespace, uid = task.metadata.namespace, task.metadata.uid

    def manifest(name: str, version: str = "") -> Object:
        annotations = {NOTE_ANNOTATION: " ".join(notes)} if notes else {}
        metadata = manifests.owned(task, name) | {"annotations": annotations, "resourceVersion": version}
        return {"metadata": metadata, **content}

    if last:
        try:
            return Published.of(await kube.replace(CONFIG_MAPS, manifest(*last)))
        except ApiError as error:
            if error.status not in (404, 409):
                raise
    for name in (child_name(task.metadata.name, end) for end in (suffix, f"{suffix}-{uid}")):
        present = await kube.get(CONFIG_MAPS, namespace, name)
        owner = controller_of(present) if present else {}
        if present and owner.get("uid") == uid:
            if any(present.get(key, {}) != value for key, value in content.items()):
                present = await kube.replace(CONFIG_MAPS, manifest(*Published.of(present)))
            return Published.of(present)
        if present:
            if (owner.get("kind"), owner.get("name")) != (task.kind, task.metadata.name):
                continue
            # A deleted namesake's, which the garbage collector has not reached yet.
            await kube.delete(CONFIG_MAPS, namespace, name, uid=present["metadata"]["uid"])
        return Published.of(await kube.create(CONFIG_MAPS, namespace, manifest(name)))
    raise ApiError(403, "Taken", f"the name {name} is another ConfigMap's")
