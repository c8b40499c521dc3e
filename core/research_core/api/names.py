"""Labels, and the names of the objects that tasks and schedules own."""

import hashlib

from research_core.api.base import GROUP

TASK_LABEL = f"{GROUP}/task"
TASK_UID_LABEL = f"{GROUP}/task-uid"
SCHEDULE_LABEL = f"{GROUP}/schedule"
DOCUMENT_LABEL = f"{GROUP}/document"
"""A task may read a ConfigMap only if this is "true" on it."""
UPLOAD_LABEL = f"{GROUP}/upload"
"""On each part of a file that was attached to a task."""
HEALTH_LABEL = f"{GROUP}/health"
PROBE_ANNOTATION = f"{GROUP}/probe"
"""On a task whose runner only tries the database, the models and the search."""

LABEL_LENGTH = 63
NAME_LENGTH = 253


def child_name(parent: str, suffix: str = "", *, limit: int = NAME_LENGTH) -> str:
    """`parent` and `suffix` within `limit` characters; a hash keeps shortened names apart."""
    if len(parent) + len(suffix) <= limit:
        return parent + suffix
    tail = f"-{hashlib.sha256(parent.encode()).hexdigest()[:8]}{suffix}"
    return parent[: limit - len(tail)].rstrip(".-") + tail


def label_value(name: str) -> str:
    return child_name(name, limit=LABEL_LENGTH)
