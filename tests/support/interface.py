"""Everything that users may rely on, as one line each. A release records these, and may only add to them."""

import hashlib
import inspect
import json
import re
import tomllib
import warnings
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

import click
from prometheus_client.metrics import MetricWrapperBase
from pydantic import BaseModel

from research_core.api.crd import manifests
from tests.support.cluster import CHART
from tests.support.tools import ROOT

Schema = dict[str, Any]

_DOCUMENTS = {
    "profile": "research_core.api.profile:Profile",
    "settings": "research_core.api.settings:Settings",
    "evidence.json": "research_core.api.evidence:Evidence",
    "history.json": "research_core.api.published:Step",
    "health.json": "research_core.api.published:Health",
}
_REASONS = {
    "ResearchTask": "research_core.api.reasons:Reason",
    "ResearchSchedule": "research_operator.schedule.reasons:Reason",
}
_RESOURCE_MODULES = "budget evidence profile published reasons schedule settings status task"
_LIBRARIES = ("research_core.report", "research_runner.checkpoints")
# The gateway's bodies hold these, whose fields have lines of their own.
_LISTED_ELSEWHERE = ("TaskSpec", "TaskStatus", "Evidence", "Step")


def lines() -> list[str]:
    parts = (_resources, _documents, _helm_values, _commands, _routes, _metrics, _imports, _migrations)
    return sorted({line for part in parts for line in part()})


def missing(released: list[str]) -> list[str]:
    current = set(lines())
    return [line for line in released if line not in current and not _still_imports(line)]


def _still_imports(line: str) -> bool:
    """A class may move, if its old module still gives it."""
    if not (match := re.fullmatch(r"import (\S+)", line)):
        return False
    try:
        resolve_name(match[1])
    except (ImportError, AttributeError):
        return False
    return True


def _fields(schema: Schema | bool, root: Schema, path: str, skip: tuple[str, ...] = ()) -> Iterator[str]:
    """Each field's path in a JSON schema, and each value of its enumerations."""
    if isinstance(schema, bool):
        return
    if (reference := schema.get("$ref")) and (model := reference.rpartition("/")[2]) not in skip:
        target = root
        for key in reference.split("/")[1:]:
            target = target[key]
        yield from _fields(target, root, path, (*skip, model))  # a model may hold itself
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from _fields(option, root, path, skip)
    for value in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{path} = {value}"
    for name, field in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _fields(field, root, f"{path}.{name}", skip)
    yield from _fields(schema.get("items", False), root, f"{path}[]", skip)
    yield from _fields(schema.get("additionalProperties", False), root, f"{path}.*", skip)


def _resources() -> Iterator[str]:
    for crd in manifests():
        names = crd["spec"]["names"]
        for name in (crd["metadata"]["name"], *names.get("shortNames", ()), *names.get("categories", ())):
            yield f"resource {names['kind']} name {name}"
        for version in crd["spec"]["versions"]:
            prefix, schema = (
                f"resource {names['kind']} {version['name']}",
                version["schema"]["openAPIV3Schema"],
            )
            yield from _fields(schema, schema, f"{prefix} ")
            yield from (f"{prefix} column {column['name']}" for column in version["additionalPrinterColumns"])
    for kind, reasons in _REASONS.items():
        yield from (f"reason {kind} {reason.value}" for reason in resolve_name(reasons))


def _documents() -> Iterator[str]:
    for name, model in _DOCUMENTS.items():
        schema = resolve_name(model).model_json_schema(by_alias=True)
        yield from _fields(schema, schema, f"document {name} ", skip=("Profile",))


def _helm_values() -> Iterator[str]:
    schema = json.loads((CHART / "values.schema.json").read_bytes())
    return _fields(schema, schema, "helm ")


def _commands() -> Iterator[str]:
    for name, target in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"].items():
        yield f"command {name}"
        yield f"import {target}"
        if isinstance(command := resolve_name(target), click.Command):
            yield from _command(command, f"command {name}")
    # The plugin's entry point is a plain function around this group.
    yield from _command(resolve_name("research_cli.main:cli"), "command kubectl-research")


def _command(command: click.Command, prefix: str, parent: click.Context | None = None) -> Iterator[str]:
    yield prefix
    context = click.Context(command, parent, **command.context_settings)
    position = 0
    for parameter in command.get_params(context):
        names = [*parameter.opts, *parameter.secondary_opts]
        if isinstance(parameter, click.Argument):
            names = [f"argument {(position := position + 1)}"]
        for name in names:
            yield f"{prefix} {name}"
            yield from (f"{prefix} {name} = {choice}" for choice in getattr(parameter.type, "choices", ()))
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(child, f"{prefix} {name}", context)


def _routes() -> Iterator[str]:
    # The published document has the API alone. FastAPI's own has the pages and the probes too.
    app = resolve_name("research_gateway.app:create_app")(None, None)._app
    with warnings.catch_warnings(action="ignore"):  # a probe's GET and HEAD share an operation id
        everything = app.openapi()
    published = resolve_name("research_gateway.api.openapi:document")()
    for document in (everything | {"paths": _without(everything["paths"], published["paths"])}, published):
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                yield from _operation(operation, document, f"route {method.upper()} {path}")
    # The form for a new task is read by hand, so FastAPI does not know its inputs.
    inputs = resolve_name("research_gateway.pages.forms:_FIELDS")
    yield from (f"route POST /namespaces/{{namespace}}/tasks form {name}" for name in inputs)


def _without(paths: Schema, others: Schema) -> Schema:
    return {path: operations for path, operations in paths.items() if path not in others}


def _operation(operation: Schema, document: Schema, prefix: str) -> Iterator[str]:
    yield prefix
    for parameter in operation.get("parameters", ()):
        yield (name := f"{prefix} {parameter['in']} {parameter['name']}")
        yield from _fields(parameter["schema"], document, name)
    bodies = {status: body for status, body in operation["responses"].items() if status.startswith("2")}
    for role, body in ({"body": operation.get("requestBody", {})} | bodies).items():
        for media_type, content in body.get("content", {}).items():
            if " /v1/" in prefix:  # FastAPI takes every page for JSON
                yield f"{prefix} {role} {media_type}"
            yield from _fields(content.get("schema", False), document, f"{prefix} {role} ", _LISTED_ELSEWHERE)


def _metrics() -> Iterator[str]:
    for metric in vars(import_module("research_operator.runtime.metrics")).values():
        if isinstance(metric, MetricWrapperBase):
            [family] = metric.describe()
            yield (prefix := f"metric {family.name}{'_total' * (family.type == 'counter')} {family.type}")
            yield from (f"{prefix} label {label}" for label in metric._labelnames)


def _imports() -> Iterator[str]:
    for module in (import_module(f"research_core.api.{name}") for name in _RESOURCE_MODULES.split()):
        for name, value in inspect.getmembers(module, inspect.isclass):
            if issubclass(value, BaseModel | Enum) and value.__module__ == module.__name__:
                yield f"import {module.__name__}:{name}"
    for module in map(import_module, _LIBRARIES):
        for name in module.__all__:
            yield (prefix := f"import {module.__name__}:{name}")
            value = getattr(module, name)
            is_error = inspect.isclass(value) and issubclass(value, Exception)  # caught, never called
            if callable(value) and not is_error:
                yield from _arguments(inspect.signature(value), prefix)


def _arguments(signature: inspect.Signature, prefix: str) -> Iterator[str]:
    for position, (name, parameter) in enumerate(signature.parameters.items(), start=1):
        yield f"{prefix} takes {name}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{prefix} takes {name} at position {position}"


def _migrations() -> Iterator[str]:
    """Databases have run these already, so only their comments and spacing may change."""
    for script in (files("research_core.store") / "migrations").iterdir():
        statements = "".join(re.sub("--.*", "", script.read_text("utf-8")).split())
        yield f"migration {script.name} {hashlib.sha256(statements.encode()).hexdigest()[:16]}"
