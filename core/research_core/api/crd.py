"""The CustomResourceDefinitions: the models' schemas, plus the rules and columns that only a cluster has."""

from typing import Any

from research_core.api.base import GROUP, VERSION, Model
from research_core.api.schedule import ResearchSchedule
from research_core.api.status import PLANNING_STAGES, Phase
from research_core.api.structural import Schema, structural_schema
from research_core.api.task import MUTABLE_FIELDS, PLANNING_FIELDS, REFRESH_ALONE, ResearchTask

# Any character that Python's str.strip() keeps. CEL's trim() keeps four more, which the models refuse.
_NOT_SPACE = r"[^\s\x0b\x1c-\x1f\x85\p{Z}]"
# Any character that is neither white space nor removed by research_core.text.clean().
_VISIBLE = r"[^\x00-\x1f\x7f-\x9f\p{Z}\x{202a}-\x{202e}\x{2066}-\x{2069}]"
_ANOTHER_REPORT = [
    *(f"has(self.{field})" for field in ("prompt", "words", "plan", "from.checkpoint")),
    "self.depth != 'quick'",
    "size(self.outline) > 0",
]
_WHY_FROZEN = {
    "deletionPolicy": "it is recorded with the thread, so that it holds once the task is gone",
    "from": "the other task's state is copied only once",
}


def manifests() -> list[dict[str, Any]]:
    return [_task_crd(), _schedule_crd()]


def _task_crd() -> dict[str, Any]:
    schema = _resource_schema(ResearchTask)
    spec = schema["properties"]["spec"]
    _require_questions(spec)
    spec["x-kubernetes-validations"] += [
        _frozen(field) for field in spec["properties"] if field not in (*MUTABLE_FIELDS, *PLANNING_FIELDS)
    ]
    schema["x-kubernetes-validations"] = [_frozen_by_research(field) for field in PLANNING_FIELDS]
    columns = [
        _column("Phase", "string", ".status.phase"),
        _column("Stage", "string", ".status.progress.stage"),
        _column("Steps", "integer", ".status.progress.steps"),
        _column("Pages", "integer", ".status.progress.pages"),
        _column("Tokens", "integer", ".status.usage.tokens"),
        _column("Supported", "integer", ".status.citations.supported"),
        _column("Matched", "integer", ".status.citations.matched"),
        _column("Unsupported", "integer", ".status.citations.unsupported"),
        _column("Age", "date", ".metadata.creationTimestamp"),
        _column("Reason", "string", ".status.reason", wide=True),
        _column("Cost", "string", ".status.usage.cost", wide=True),
    ]
    return _crd("ResearchTask", "rt", schema, columns)


def _schedule_crd() -> dict[str, Any]:
    schema = _resource_schema(ResearchSchedule)
    _require_questions(schema["properties"]["spec"]["properties"]["taskTemplate"]["properties"]["spec"])
    columns = [
        _column("Schedule", "string", ".spec.schedule"),
        _column("Zone", "string", ".spec.timeZone"),
        _column("Suspend", "boolean", ".spec.suspend"),
        _column("Last", "date", ".status.lastScheduleTime"),
        # A date column prints a time in the future as <invalid>.
        _column("Next", "string", ".status.nextScheduleTime"),
        _column("Age", "date", ".metadata.creationTimestamp"),
        _column("Reason", "string", '.status.conditions[?(@.type=="Ready")].reason', wide=True),
    ]
    return _crd("ResearchSchedule", "rsched", schema, columns)


def _resource_schema(model: type[Model]) -> Schema:
    schema = structural_schema(model)
    fields = schema["properties"]
    fields |= {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    schema["required"] = ["spec"]

    status = fields["status"]
    _drop_defaults(status)
    # Without this, kstatus takes an object that the operator has not seen yet for a ready one.
    status["default"] = {"observedGeneration": -1}
    status["properties"]["observedGeneration"]["default"] = -1
    status["properties"]["conditions"] |= {
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    }
    return schema


def _drop_defaults(schema: Schema) -> None:
    """Status holds only what the operator wrote."""
    schema.pop("default", None)
    for child in schema.get("properties", {}).values():
        _drop_defaults(child)
    if "items" in schema:
        _drop_defaults(schema["items"])


def _require_questions(spec: Schema) -> None:
    spec["properties"]["plan"]["properties"]["questions"]["items"]["x-kubernetes-validations"] = [
        {"rule": f"self.matches(r'{_VISIBLE}')", "message": "a question must not be blank"}
    ]
    spec["properties"]["prompt"]["x-kubernetes-validations"] = [
        {"rule": f"self.matches(r'{_NOT_SPACE}')", "message": "prompt must not be blank"}
    ]
    spec["x-kubernetes-validations"] = [
        {
            "rule": "has(self.prompt) || has(self.from)",
            "message": "prompt is required unless from is set",
            "fieldPath": ".prompt",
            "reason": "FieldValueRequired",
        },
        {
            "rule": "!(has(self.from) && has(self.from.refresh) && self.from.refresh) || "
            f"!({' || '.join(_ANOTHER_REPORT)})",
            "message": REFRESH_ALONE,
            "fieldPath": ".from.refresh",
            "reason": "FieldValueForbidden",
        },
    ]


def _frozen(field: str) -> dict[str, str]:
    """A rule for the whole spec, since a rule on the field would not see it added or removed."""
    why = _WHY_FROZEN.get(field, "the research so far depends on it")
    return {
        "rule": _unchanged(field),
        "message": f"{field} cannot be changed, because {why}. Create a new task; "
        "its spec.from can start it from this one",
        "fieldPath": f".{field}",
        "reason": "FieldValueForbidden",
    }


def _frozen_by_research(field: str) -> dict[str, str]:
    """A rule for the whole task, since only that can see the status."""
    phase, stage = "oldSelf.status.phase", "oldSelf.status.progress.stage"
    finished = f"has({phase}) && {phase} in {[it.value for it in Phase if it.finished]}"
    started = f"has(oldSelf.status.progress) && has({stage}) && !({stage} in {list(PLANNING_STAGES)})"
    return {
        # Each status write runs this too, and a look into the status is dear, so that comes last.
        "rule": f"({_unchanged(f'spec.{field}')}) || !(has(oldSelf.status) && ({finished} || {started}))",
        "message": f"{field} cannot be changed, because the research has started or the task has finished. "
        "Create a new task; its spec.from can start it from this one",
        "fieldPath": f".spec.{field}",
        "reason": "FieldValueForbidden",
    }


def _unchanged(path: str) -> str:
    new, old = f"self.{path}", f"oldSelf.{path}"
    return f"has({new}) ? has({old}) && {new} == {old} : !has({old})"


def _column(name: str, type_: str, path: str, *, wide: bool = False) -> dict[str, Any]:
    return {"name": name, "type": type_, "jsonPath": path} | ({"priority": 1} if wide else {})


def _crd(kind: str, short_name: str, schema: Schema, columns: list[dict[str, Any]]) -> dict[str, Any]:
    singular = kind.lower()
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{singular}s.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "singular": singular,
                "plural": f"{singular}s",
                "shortNames": [short_name],
                "categories": ["research"],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }
