"""Give a tool's argument the type that its schema asks for, where the model's meaning is plain.

Models write 5 as "5" and a list as its JSON text, and a call that is read from text has only strings. A value
that fits no type stays as it is, for the tool to say what is wrong with it.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from research_core.text import clean_json

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_PYTHON_WORD = re.compile(r"(true|false)|none", re.IGNORECASE)


def fitted(value: Any, schema: Mapping[str, Any]) -> Any:
    options = _options(schema)
    for reading in _readings(value):
        fitting = [it for it in options if type(reading) in _TYPES.get(it.get("type", ""), (type(reading),))]
        if fitting:
            return _within(reading, fitting[0]) if len(fitting) == 1 else reading
    return value


def allows_null(schema: Mapping[str, Any]) -> bool:
    return any(option.get("type") == "null" for option in _options(schema))


def _options(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [it for branch in schema["anyOf"] for it in _options(branch)] if "anyOf" in schema else [schema]


def _readings(value: Any) -> list[Any]:
    """What it may mean, likeliest first."""
    readings = [value]
    match value:
        case str():
            word = _PYTHON_WORD.fullmatch(value.strip())
            as_json = (word[1] or "null").lower() if word else value
            with suppress(ValueError, RecursionError):
                readings += _readings(clean_json(json.loads(as_json)))[:2]
        case bool():
            readings.append(json.dumps(value))
        case int() | float():
            readings += [int(value), json.dumps(value)] if value == int(value) else [json.dumps(value)]
        case [only]:
            readings += [only, json.dumps(value, ensure_ascii=False)]
        case list() | dict():
            readings.append(json.dumps(value, ensure_ascii=False))
    return readings if value is None or value == "" else [*readings, [value]]


def _within(value: Any, schema: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [fitted(item, schema.get("items", {})) for item in value] if "items" in schema else value
    if isinstance(value, dict) and "type" in schema:
        known, others = schema.get("properties", {}), schema.get("additionalProperties", {})
        return {name: fitted(item, known.get(name, others)) for name, item in value.items()}
    return value
