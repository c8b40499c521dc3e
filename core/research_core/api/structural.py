"""Turns a model into a structural schema, the subset of OpenAPI that the API server accepts.

It is strict: what it cannot express is an error, since dropping a constraint would let the API server
accept an object that the models then refuse.
"""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_COPIED = {
    *("type", "description", "default", "enum", "format", "required", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "maxProperties"),
}


class SchemaError(TypeError):
    """A model uses something that a CRD cannot express."""


def structural_schema(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(by_alias=True)
    definitions = schema.pop("$defs", {})
    return _convert(schema, definitions, model.__name__)


def _convert(node: Schema, definitions: Schema, path: str) -> Schema:
    result: Schema = {}
    for keyword, value in _inline(node, definitions, path).items():
        if keyword == "title" or (keyword == "default" and value is None):
            continue
        if keyword == "description":
            result[keyword] = " ".join(value.split())
        elif keyword == "const":
            result["enum"] = [value]
        elif keyword == "properties":
            result[keyword] = {
                name: _convert(child, definitions, f"{path}.{name}") for name, child in value.items()
            }
        elif keyword == "items":
            result[keyword] = _convert(value, definitions, f"{path}[]")
        elif keyword == "additionalProperties":
            result |= _other_keys(value, definitions, path)
        elif keyword in _COPIED:
            result[keyword] = value
        else:
            raise SchemaError(f"{path}: a CRD cannot express {keyword}")
    if "type" not in result:
        raise SchemaError(f"{path}: a CRD needs one type")
    if result["type"] == "integer":
        result["format"] = "int64"
    return result


def _inline(node: Schema, definitions: Schema, path: str) -> Schema:
    """Resolve references and `X | None`. The API server drops nulls, so optional means absent."""
    rest = {keyword: value for keyword, value in node.items() if keyword not in ("$ref", "anyOf")}
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions, path) | rest
    if "anyOf" in node:
        choices = [choice for choice in node["anyOf"] if choice != {"type": "null"}]
        if len(choices) != 1:
            raise SchemaError(f"{path}: a CRD cannot express a union")
        return _inline(choices[0], definitions, path) | rest
    return rest


def _other_keys(allowed: Schema | bool, definitions: Schema, path: str) -> Schema:
    if allowed is False:
        return {}  # the API server prunes unknown fields, and refuses them for kubectl
    if allowed is True or not _inline(allowed, definitions, path):
        return {"x-kubernetes-preserve-unknown-fields": True}
    return {"additionalProperties": _convert(allowed, definitions, f"{path}.*")}
