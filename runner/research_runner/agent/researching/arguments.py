"""A call's arguments: from what the model gave to the text that the journal stores, and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from research_core.text import clean, one_line
from research_runner.model.messages import Message, Parameter, ToolCall, ToolSpec, TypedParameter
from research_runner.model.text_calls import argument_in
from research_runner.model.typed_values import allows_null, fitted


def to_store(call: ToolCall, spec: ToolSpec) -> dict[str, str]:
    kept = {}
    for name, parameter in spec.parameters.items():
        if not isinstance(parameter, TypedParameter):
            text = _text(call.arguments.get(name), parameter) or None
        elif parameter.takes_all and name not in call.arguments:
            loose = {key: value for key, value in call.arguments.items() if key not in spec.parameters}
            text = _typed(loose, parameter) if loose else None
        else:
            text = _typed(call.arguments[name], parameter) if name in call.arguments else None
        if text is not None:
            kept[name] = text
    return kept


def as_given(message: Message, specs: Sequence[ToolSpec]) -> Message:
    """Restore the JSON types of a message's call arguments, since a model imitates its own history."""

    def typed(call: ToolCall) -> Mapping[str, Any]:
        known = next((spec.parameters for spec in specs if spec.name == call.name), {})
        return {name: known[name].value(it) if name in known else it for name, it in call.arguments.items()}

    calls = [replace(call, arguments=typed(call)) for call in message.calls]
    return replace(message, calls=calls) if calls else message


def _typed(given: Any, parameter: TypedParameter) -> str | None:
    """The text to store for a typed argument, or None if the model means to leave it out."""
    schema = parameter.schema
    or_nothing = schema if parameter.required else {"anyOf": [schema, {"type": "null"}]}
    value = fitted(argument_in(given) if isinstance(given, str) else given, or_nothing)
    takes_any_text = schema.get("type", "string") == "string" and "" in schema.get("enum", [""])
    if (value is None and not allows_null(schema)) or (value == "" and not takes_any_text):
        return None
    return clean(parameter.text(value))[: parameter.longest + 1]


def _text(value: Any, parameter: Parameter) -> str:
    if parameter.multiline:
        return clean(argument_in(_as_lines(value))).strip()[: parameter.longest]
    if isinstance(value, list) and value:
        value = value[0]
    return (
        one_line(argument_in(str(value)), parameter.longest) if isinstance(value, str | int | float) else ""
    )


def _as_lines(value: Any) -> str:
    """Turn a list or an object into lines, since a model may send one where text was asked for."""
    if isinstance(value, dict):
        value = [line for name, item in value.items() for line in (f"{name}:", *_listed(item))]
    return "\n".join(
        it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in _listed(value)
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
