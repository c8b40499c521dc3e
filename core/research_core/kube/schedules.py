"""The task that a schedule makes: at its time in the operator, or on request in the plugin."""

import secrets
from datetime import UTC, datetime

from research_core.api.base import API_VERSION, GROUP
from research_core.api.names import LABEL_LENGTH, SCHEDULE_LABEL, child_name, label_value
from research_core.kube.client import Object

SCHEDULED_AT_ANNOTATION = f"{GROUP}/scheduled-at"


def scheduled_task(schedule: Object, time: datetime) -> Object:
    """The run for `time`. Its name is in UTC, where no minute comes twice."""
    time = time.astimezone(UTC)
    task = _task(schedule, _name(schedule, f"-{time:%Y%m%d-%H%M}"))
    task["metadata"]["annotations"][SCHEDULED_AT_ANNOTATION] = f"{time:%Y-%m-%dT%H:%M:%SZ}"
    return task


def triggered_task(schedule: Object, name: str | None = None) -> Object:
    """An extra run, which stands for no scheduled time."""
    return _task(schedule, name or _name(schedule, f"-manual-{secrets.token_hex(3)}"))


def _name(schedule: Object, suffix: str) -> str:
    # Short enough to be a label's value as it is, so that `-l` finds its pods by the name.
    return child_name(schedule["metadata"]["name"], suffix, limit=LABEL_LENGTH)


def _task(schedule: Object, name: str) -> Object:
    owner, template = schedule["metadata"], schedule["spec"]["taskTemplate"]
    metadata = template.get("metadata") or {}
    annotations = dict(metadata.get("annotations") or {})
    annotations.pop(SCHEDULED_AT_ANNOTATION, None)
    return {
        "apiVersion": API_VERSION,
        "kind": "ResearchTask",
        "metadata": {
            "name": name,
            "namespace": owner["namespace"],
            "labels": (metadata.get("labels") or {}) | {SCHEDULE_LABEL: label_value(owner["name"])},
            "annotations": annotations,
            "ownerReferences": [
                {
                    "apiVersion": API_VERSION,
                    "kind": "ResearchSchedule",
                    "name": owner["name"],
                    "uid": owner["uid"],
                    "controller": True,
                }
            ],
        },
        "spec": template["spec"],
    }
