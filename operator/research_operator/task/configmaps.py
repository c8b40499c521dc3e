"""Write a task's ConfigMap, and never a stranger's."""

from research_core.api.names import child_name
from research_core.api.task import ResearchTask
from research_core.kube.artifacts import NOTE_ANNOTATION
from research_core.kube.client import CONFIG_MAPS, ApiError, Kube, Object
from research_operator.cache import controller_of
from research_operator.task import manifests


async def publish(kube: Kube, task: ResearchTask, suffix: str, content: Object, *, trimmed: str = "") -> str:
    """Return the name that it got: the usual one, or with the task's UID if that is taken."""
    notes = [f"{name} is gzipped." for name in content["binaryData"]] + ([trimmed] if trimmed else [])
    namespace, uid = task.metadata.namespace, task.metadata.uid
    for name in (child_name(task.metadata.name, end) for end in (suffix, f"{suffix}-{uid}")):
        metadata = manifests.owned(task, name)
        if notes:
            metadata["annotations"] = {NOTE_ANNOTATION: " ".join(notes)}
        present = await kube.get(CONFIG_MAPS, namespace, name)
        owner = controller_of(present) if present else {}
        if present and owner.get("uid") == uid:
            if any(present.get(key, {}) != value for key, value in content.items()):
                metadata["resourceVersion"] = present["metadata"]["resourceVersion"]
                await kube.replace(CONFIG_MAPS, {"metadata": metadata, **content})
            return name
        if present:
            if (owner.get("kind"), owner.get("name")) != (task.kind, task.metadata.name):
                continue
            # A deleted namesake's, which the garbage collector has not reached yet.
            await kube.delete(CONFIG_MAPS, namespace, name, uid=present["metadata"]["uid"])
        await kube.create(CONFIG_MAPS, namespace, {"metadata": metadata, **content})
        return name
    raise ApiError(403, "Taken", f"the name {name} is another ConfigMap's")
