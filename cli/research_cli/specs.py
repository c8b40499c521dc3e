"""From flags to a task's spec."""

import contextlib
import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from research_cli import files
from research_cli.errors import BAD_INPUT, Failure
from research_core import domains
from research_core.api.base import explain
from research_core.api.budget import RESOURCES, Budget
from research_core.api.task import Sources, TaskSpec

Flags = Mapping[str, Any]


def question(argument: str, flags: Flags | None = None) -> str:
    if argument != "-":
        return argument
    if any(map(files.is_stdin, (flags or {}).get("attach", ()))):
        raise Failure("stdin can give the question or a file to attach, and not both", BAD_INPUT)
    return sys.stdin.read().strip()


def budget(flags: Flags) -> Budget:
    with validating(prefix="--"):
        return Budget.model_validate(_given(flags, *RESOURCES))


def spec(flags: Flags, base: TaskSpec | None = None) -> TaskSpec:
    """`base`, with what the flags set in its place."""
    fields = base.model_dump(by_alias=False, exclude_defaults=True) if base else {}
    fields |= _given(flags, *TaskSpec.model_fields)
    sources = _given(flags, *Sources.model_fields)
    if config_maps := flags.get("config_maps"):
        sources["documents"] = [{"configMap": name} for name in dict.fromkeys(config_maps)]
    if "use" in sources:  # `--use web,wiki` can mean nothing else
        sources["use"] = [name.strip() for names in sources["use"] for name in names.split(",")]
    if sources:
        fields["sources"] = sources
    if amounts := budget(flags).wire():
        fields["budget"] = fields.get("budget", {}) | amounts
    if flags.get("ttl") is not None:
        fields["ttl_seconds_after_finished"] = math.ceil(flags["ttl"])
    with validating():
        valid = TaskSpec.model_validate(fields)
    if refusal := domains.refusal(valid.sources):
        raise Failure(refusal, BAD_INPUT)
    return valid


@contextlib.contextmanager
def validating(prefix: str = "") -> Iterator[None]:
    """Blame a ValidationError on the user's input. Elsewhere it means that the cluster sent something odd."""
    try:
        yield
    except ValidationError as error:
        raise Failure(prefix + explain(error), BAD_INPUT) from error


def _given(flags: Flags, *names: str) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags.get(name) not in (None, ())}
