"""A tool's JSON Schema, rewritten in the few keywords that every model API accepts, and bounded.

References are put in place, and only those within the schema. What is left out only widens the schema: the
server still checks each call against its own.

jsonref would only resolve the references, and without a bound on how far they expand.
"""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from research_runner.tools.untrusted import line, masked

Schema = dict[str, Any]

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_IMPLIED_TYPES = {"properties": "object", "additionalProperties": "object", "items": "array"}
_BOUNDS, _LENGTHS = ("minimum", "maximum"), ("minItems", "maxItems")
# Model servers refuse some values of these, or enforce them wrongly, so the description tells of them.
_HINTS = ("format", "pattern", "default", "exclusiveMinimum", "exclusiveMaximum")
_MOST_PROPERTIES, _MOST_BRANCHES, _LONGEST_NAME = 64, 12, 128
_MOST_STEPS = 2000  # a few references to references can stand for billions of schemas
_CHARACTERS_A_STEP = 400  # of the schema that a reference stands for
_LONGEST_SCHEMA = 32_000  # characters


@dataclass(frozen=True)
class Detail:
    """How much of a schema is kept: its depth, and the characters of each description and `enum`."""

    depth: int
    description: int
    """In characters, as is `enum`."""
    enum: int


DETAILS = (Detail(6, 500, 2000), Detail(4, 160, 600), Detail(3, 60, 300), Detail(2, 0, 150), Detail(1, 0, 60))


def plain(schema: Schema) -> Schema:
    """The schema simplified in the most detail that fits the limit on its size."""
    for detail in DETAILS:
        if len(json.dumps(found := simplified(schema, detail))) <= _LONGEST_SCHEMA:
            break
    return found


def simplified(schema: Schema, detail: Detail) -> Schema:
    """Always an object with `properties` and `required`, which is all that model APIs take at the top."""
    rewriter = _Rewriter(schema, detail)
    root = rewriter.flattened(schema)
    for branch in _list(root.get("anyOf") or root.get("oneOf"))[:_MOST_BRANCHES]:
        root["properties"] = _dict(rewriter.flattened(branch).get("properties")) | _dict(
            root.get("properties")
        )
    found = {"type": "object", "properties": {}, "required": []} | rewriter.members(root, detail.depth)
    return found | ({"additionalProperties": True} if root.get("additionalProperties") else {})


class _Rewriter:
    def __init__(self, root: Schema, detail: Detail) -> None:
        self._root, self._detail, self._steps = root, detail, 0

    def flattened(self, schema: Any, hops: int = 8) -> Schema:
        """With its `$ref` and `allOf` merged into it."""
        self._steps += 1
        own = _dict(schema)
        may_follow = hops and self._steps < _MOST_STEPS
        parts = [self._target(own["$ref"])] if "$ref" in own and may_follow else []
        self._steps += len(json.dumps(parts)) // _CHARACTERS_A_STEP
        parts += _list(own.get("allOf"))[:_MOST_BRANCHES]
        merged: Schema = {}
        for part in [*(self.flattened(it, hops - 1) for it in parts if may_follow), own]:
            properties = _dict(merged.get("properties")) | _dict(part.get("properties"))
            required = (_list(merged.get("required")) + _list(part.get("required")))[:_MOST_PROPERTIES]
            merged |= part | ({"properties": properties} if properties else {}) | {"required": required}
        return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}

    def members(self, schema: Schema, depth: int) -> Schema:
        required = [it for it in _list(schema.get("required")) if isinstance(it, str)]
        given = _dict(schema.get("properties"))
        usable = [
            it for it in dict.fromkeys([*required, *given]) if len(it) <= _LONGEST_NAME and masked(it) == it
        ]
        kept = set(usable[:_MOST_PROPERTIES])
        properties = {
            name: self._rewritten(given.get(name), depth - 1, is_optional=name not in required)
            for name in dict.fromkeys([*given, *required])
            if name in kept
        }
        return (
            {"properties": properties, "required": [it for it in properties if it in required]}
            if kept
            else {}
        )

    def _rewritten(self, given: Any, depth: int, *, is_optional: bool = False, hops: int = 3) -> Schema:
        schema = self.flattened(given)
        depth, hops = (depth, hops) if self._steps < _MOST_STEPS else (0, 0)
        branches = _list(schema.get("anyOf") or schema.get("oneOf"))
        if branches and all("const" in _dict(it) for it in branches):  # an enum whose values have titles
            schema, branches = schema | {"enum": [it["const"] for it in branches]}, []
        if not branches or "properties" in schema:
            options = [self._typed(schema, kind, depth) for kind in _types_of(schema)]
        elif hops and len(branches) <= _MOST_BRANCHES:
            inherited = {"type": schema["type"]} if "type" in schema else {}
            options = [self._rewritten(inherited | _dict(it), depth, hops=hops - 1) for it in branches]
        else:
            options = [self._typed(schema, kind, 0) for kind in _types_of(schema)]
        # Some model APIs have no null, and leaving an optional value out says the same.
        options = [it for it in options if not (is_optional and it.get("type") == "null")]
        options = [it for n, it in enumerate(options) if it not in options[:n]]
        found = (
            {} if not options or {} in options else options[0] if len(options) == 1 else {"anyOf": options}
        )
        return found | self._described(schema)

    def _typed(self, schema: Schema, kind: str, depth: int) -> Schema:
        found: Schema = {"type": kind}
        if kind == "object" and depth > 0:
            found |= self.members(schema, depth)
            if values := _dict(schema.get("additionalProperties")):
                found["additionalProperties"] = self._rewritten(values, depth - 1)
        elif kind == "array":  # OpenAI refuses one without `items`
            found["items"] = self._rewritten(schema.get("items"), depth - 1) if depth >= 0 else {}
        elif kind not in ("null", "object", "boolean"):
            allowed = (str,) if kind == "string" else (int, float)
            choices = [it for it in _choices(schema) if type(it) in allowed]
            text = json.dumps(choices, ensure_ascii=False)
            if choices and len(text) <= self._detail.enum and masked(text) == text:
                found["enum"] = choices
        if kind == "array":
            return found | {key: it for key in _LENGTHS if type(it := schema.get(key)) is int and it >= 0}
        is_numeric = kind in ("integer", "number")
        return found | {key: schema[key] for key in _BOUNDS if is_numeric and _is_number(schema.get(key))}

    def _described(self, schema: Schema) -> Schema:
        if not (limit := self._detail.description):
            return {}
        text = schema.get("description")
        hints = [
            f"{key}: {line(json.dumps(schema[key], ensure_ascii=False), 80)}"
            for key in _HINTS
            if schema.get(key) not in (None, "", [], {})
        ]
        told = [line(text, limit) if isinstance(text, str) else "", f"({'; '.join(hints)})" if hints else ""]
        return {"description": " ".join(filter(None, told))} if any(told) else {}

    def _target(self, reference: Any) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        found: Any = self._root
        for step in unquote(reference[:1000]).split("/")[1:]:
            within = (
                {str(n): it for n, it in enumerate(found[:100])} if isinstance(found, list) else _dict(found)
            )
            found = within.get(step.replace("~1", "/").replace("~0", "~"))
        return found


def _types_of(schema: Schema) -> list[str]:
    given = schema.get("type")
    known = [*_TYPES.values(), "null"]
    named = [it for it in ([given] if isinstance(given, str) else _list(given)) if it in known]
    chosen = [_TYPES.get(type(it), "null") for it in _choices(schema)]
    implied = [kind for key, kind in _IMPLIED_TYPES.items() if key in schema]
    return list(dict.fromkeys(named or chosen or implied))


def _choices(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else _list(schema.get("enum"))[:1000]


def _is_number(value: Any) -> bool:
    """zod gives every integer the bounds of a safe one, which say nothing."""
    return type(value) in (int, float) and abs(value) < 2**53 - 1


def _dict(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
