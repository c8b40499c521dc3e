"""From flags to a task's spec."""

import math
import sys
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from research_cli.errors import BAD_INPUT, Failure
from research_core.api.base import Model, explain
from research_core.api.budget import RESOURCES, Budget
from research_core.api.task import Sources, TaskSpec

M = TypeVar("M", bound=Model)
Flags = Mapping[str, Any]


def question(argument: str) -> str:
    return sys.stdin.read().strip() if argument == "-" else argument


def budget(flags: Flags) -> Budget:
    return _valid(Budget, _given(flags, *RESOURCES), prefix="--")


def spec(flags: Flags, base: TaskSpec | None = None) -> TaskSpec:
    """`base`, with what the flags set in its place."""
    fields = base.model_dump(by_alias=False, exclude_defaults=True) if base else {}
    fields |= _given(flags, *TaskSpec.model_fields)
    if sources := _given(flags, *Sources.model_fields):
        fields["sources"] = sources
    if amounts := budget(flags).wire():
        fields["budget"] = fields.get("budget", {}) | amounts
    if flags.get("ttl") is not None:
        fields["ttl_seconds_after_finished"] = math.ceil(flags["ttl"])
    return _valid(TaskSpec, fields)


def _given(flags: Flags, *names: str) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags.get(name) not in (None, ())}


def _valid(model: type[M], fields: dict[str, Any], *, prefix: str = "") -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Failure(prefix + explain(error), BAD_INPUT) from error
