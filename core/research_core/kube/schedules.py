"""The task that a schedule makes: at its time in the operator, or on request in the plugin."""

import contextlib
import hashlib
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from research_core.api.base import API_VERSION, GROUP
from research_core.api.names import LABEL_LENGTH, SCHEDULE_LABEL, child_name, label_value
from research_core.api.task import MAX_EXCLUDED_URLS, Brief, TaskSpec
from research_core.kube.client import Object
from research_core.kube.tasks import parse

SCHEDULED_AT_ANNOTATION = f"{GROUP}/scheduled-at"
WATCH_ANNOTATION = f"{GROUP}/watch"
"""On each run of a schedule with `report: Changes`: a hash of the question that its template asked."""

_QUESTION_FIELDS = Brief.model_fields.keys() - {"sources"}


@dataclass(frozen=True)
class RunBasis:
    """What a watch's run goes on from."""

    report: str | None
    """The task to refresh. None runs the template as it is."""
    excluded: Sequence[str] = ()
    """Pages to leave out, beside the template's."""


def scheduled_name(schedule: Object, time: datetime) -> str:
    """The name has the time in UTC, where daylight saving cannot repeat a minute."""
    return _name(schedule, f"-{time.astimezone(UTC):%Y%m%d-%H%M}")


def scheduled_task(schedule: Object, time: datetime, basis: RunBasis | None = None) -> Object:
    """The run for `time`. By default a watch goes on from its status.lastReport."""
    time = time.astimezone(UTC)
    task = _task(schedule, scheduled_name(schedule, time), basis)
    task["metadata"]["annotations"][SCHEDULED_AT_ANNOTATION] = f"{time:%Y-%m-%dT%H:%M:%SZ}"
    return task


def triggered_task(schedule: Object, name: str | None = None, basis: RunBasis | None = None) -> Object:
    """An extra run, which stands for no scheduled time."""
    return _task(schedule, name or _name(schedule, f"-manual-{secrets.token_hex(3)}"), basis)


def is_watch(schedule: Object) -> bool:
    return bool(schedule["spec"].get("report") == "Changes")


def template_source(schedule: Object) -> str | None:
    """The task that the template's `from` names."""
    name: str | None = (schedule["spec"]["taskTemplate"]["spec"].get("from") or {}).get("task")
    return name


def owner_of(metadata: Object) -> str | None:
    """The UID of the schedule that made a task. The label may name a deleted one of the same name."""
    return next((it["uid"] for it in metadata.get("ownerReferences") or [] if it.get("controller")), None)


def is_run_of(schedule_uid: str, task: Object) -> bool:
    return owner_of(task["metadata"]) == schedule_uid


def reissue_of(task: Object) -> str | None:
    """The task whose report this one mends without some pages, if it is a reissue."""
    origin = task.get("spec", {}).get("from")
    is_scheduled = SCHEDULED_AT_ANNOTATION in (task["metadata"].get("annotations") or {})
    if origin and not origin.get("refresh") and not is_scheduled:
        with contextlib.suppress(ValidationError):
            return str(origin["task"]) if parse(TaskSpec, task["spec"]).is_reissue else None
    return None


def question_hash(spec: TaskSpec) -> str:
    """A hash of the fields that a refresh cannot change. When it differs, a watch needs a new report."""
    asked = spec.model_dump(mode="json", include={*_QUESTION_FIELDS, "from_"}, exclude_defaults=True)
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:16]


def _name(schedule: Object, suffix: str) -> str:
    # Short enough to be a label's value as it is, so that `-l` finds its pods by the name.
    return child_name(schedule["metadata"]["name"], suffix, limit=LABEL_LENGTH)


def _refresh(template: Object, basis: RunBasis) -> Object:
    """The spec of a watch's refresh. It keeps the first report's plan, and so needs no approval."""
    spec = {key: value for key, value in template.items() if key not in {*_QUESTION_FIELDS, "approval"}}
    if basis.excluded:
        sources = spec.get("sources") or {}
        urls = list(dict.fromkeys([*sources.get("excludeUrls", []), *basis.excluded]))
        spec["sources"] = sources | {"excludeUrls": urls[:MAX_EXCLUDED_URLS]}
    return spec | {"from": {"task": basis.report, "refresh": True}}


def _task(schedule: Object, name: str, basis: RunBasis | None) -> Object:
    owner, template = schedule["metadata"], schedule["spec"]["taskTemplate"]
    metadata = template.get("metadata") or {}
    annotations = dict(metadata.get("annotations") or {})
    annotations.pop(SCHEDULED_AT_ANNOTATION, None)
    annotations.pop(WATCH_ANNOTATION, None)
    spec = template["spec"]
    if is_watch(schedule):
        annotations[WATCH_ANNOTATION] = question_hash(parse(TaskSpec, spec))
        basis = basis or RunBasis((schedule.get("status") or {}).get("lastReport"))
        if basis.report not in (None, template_source(schedule)):
            spec = _refresh(spec, basis)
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
        "spec": spec,
    }
