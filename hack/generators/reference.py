"""docs/reference.md: an example of each resource, then its fields."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from research_core.api.budget import Budget
from research_core.api.profile import Profile
from research_core.api.schedule import ScheduleSpec, ScheduleStatus
from research_core.api.settings import Timing
from research_core.api.status import TaskStatus
from research_core.api.structural import Schema, structural_schema
from research_core.api.task import MUTABLE_FIELDS, PLANNING_FIELDS, TaskSpec

# Described in another table.
_NOT_EXPANDED = {"taskTemplate.spec", "budget", "defaults.budget", "limits.budget"}

_PAGE = """\
# Field reference

[ResearchTask](#researchtask) · [Budget](#budget) · [ResearchSchedule](#researchschedule) ·
[Profile](#profile) · [Timing](#timing)

Both resources are namespaced, in `research-operator.dev/v1alpha1`. `kubectl explain rt.spec` prints the
same descriptions, and `kubectl get research` lists both kinds.

## ResearchTask

Short name `rt`.

{task_example}

### Task spec

These can change after the task is made: {mutable}.
These can [change until the research starts](steering.md#edit-a-plan): {planning}.
The API server refuses a change to any other field.

{task_spec}

### Task status

{task_status}

## Budget

{budget}

## ResearchSchedule

Short name `rsched`.

{schedule_example}

### Schedule spec

Every field can change. `taskTemplate.spec` is a [task's spec](#task-spec); a change applies to later runs.

{schedule_spec}

### Schedule status

{schedule_status}

## Profile

An entry of the Helm value `profiles`, or the whole file given to `research-runner local --profile`.
The Helm value `runner` has the fields of `pod`.

{profile_example}

{profile}

## Timing

The Helm value `timing`.

{timing}
"""


def reference(examples: Path) -> str:
    return _PAGE.format(
        task_example=_example(examples / "deep-task.yaml"),
        mutable=", ".join(f"`{field}`" for field in MUTABLE_FIELDS),
        planning=", ".join(f"`{field}`" for field in PLANNING_FIELDS),
        task_spec=_table(TaskSpec),
        task_status=_table(TaskStatus, defaults=False),
        budget=_table(Budget, defaults=False),
        schedule_example=_example(examples / "schedule.yaml"),
        schedule_spec=_table(ScheduleSpec),
        schedule_status=_table(ScheduleStatus, defaults=False),
        profile_example=_example(examples / "values" / "openai.yaml"),
        profile=_table(Profile),
        timing=_table(Timing),
    )


def _example(path: Path) -> str:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return "\n".join(["```yaml", *lines, "```"])


def _table(model: type[BaseModel], *, defaults: bool = True) -> str:
    rows = [("Field", "Type", "Default", "Description"), ("---",) * 4, *_rows(structural_schema(model), "")]
    if not defaults:
        rows = [(field, type_, description) for field, type_, _, description in rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _rows(schema: Schema, prefix: str) -> Iterator[tuple[str, ...]]:
    for name, field in schema.get("properties", {}).items():
        path = prefix + name
        default = "required" if name in schema.get("required", []) else _default(field)
        type_ = "[budget](#budget)" if name == "budget" else _type(field)
        yield f"`{path}`", type_, default, field["description"]
        if path not in _NOT_EXPANDED:
            yield from _rows(field, f"{path}.")
            yield from _rows(field.get("items", {}), f"{path}[].")


def _default(field: Schema) -> str:
    value = field.get("default")
    if value in (None, [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _type(field: Schema) -> str:
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if field["type"] == "array":
        most = f"up to {field['maxItems']} " if "maxItems" in field else ""
        return f"list of {most}{field['items']['type']}s"
    if field.get("format") == "date-time":
        return "time"
    if "minimum" in field and "maximum" in field:
        return f"{field['type']}, {field['minimum']:,} to {field['maximum']:,}"
    if "minimum" in field:
        return f"{field['type']}, at least {field['minimum']:,}"
    if "maxLength" in field and "pattern" not in field:
        return f"string, up to {field['maxLength']:,} characters"
    return str(field["type"])
