import json
import random

import pytest
from jsonschema import Draft202012Validator

from research_runner.tools.mcp import schemas

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DEFINED = {"Name": TEXT, "a/b": WHOLE, "Loop": {"$ref": "#/$defs/Loop"}}


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"anyOf": [WHOLE, NULL], "default": None, "title": "N"}, WHOLE),
        ({"type": ["string", "integer", "null"]}, {"anyOf": [TEXT, WHOLE]}),
        ({"allOf": [{"$ref": "#/$defs/Name"}], "description": "Who"}, TEXT | {"description": "Who"}),
        ({"$ref": "#/$defs/a~1b"}, WHOLE),
        ({"$ref": "#/$defs/Loop"}, {}),
        ({"$ref": "https://schemas.test/name.json"}, {}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"oneOf": [{"const": "a", "title": "A"}, {"const": "b"}]}, TEXT | {"enum": ["a", "b"]}),
        ({"enum": [1, 2, None]}, WHOLE | {"enum": [1, 2]}),
        (WHOLE | {"minimum": 0, "maximum": 2**53 - 1}, WHOLE | {"minimum": 0}),
        (TEXT | {"format": "uri", "x-own": 1}, TEXT | {"description": '(format: "uri")'}),
        ({"additionalProperties": WHOLE}, {"type": "object", "additionalProperties": WHOLE}),
        (True, {}),
    ],
)
def test_a_parameter_is_shown_in_plain_keywords(given, shown):
    found = schemas.plain({"properties": {"it": given}, "$defs": DEFINED})
    assert found == {"type": "object", "properties": {"it": shown}, "required": []}
    assert schemas.plain(found) == found


def test_a_required_parameter_may_still_be_null():
    found = schemas.plain({"properties": {"it": {"type": ["string", "null"]}}, "required": ["it"]})
    assert found["properties"]["it"] == {"anyOf": [TEXT, NULL]}


def test_alternatives_at_the_top_become_optional_parameters():
    found = schemas.plain({"oneOf": [{"properties": {it: TEXT}, "required": [it]} for it in "ab"]})
    assert (set(found["properties"]), found["required"]) == ({"a", "b"}, [])


def test_references_that_multiply_stay_small():
    root = {"$ref": "#"}
    schema = {"properties": {f"p{n}": {"allOf": [root] * 9, "anyOf": [root] * 9} for n in range(3000)}}
    assert len(json.dumps(schemas.plain(schema))) < 32_000


def test_any_json_gives_a_valid_schema_without_references():
    chance = random.Random(15)
    keys = ["type", "properties", "items", "anyOf", "oneOf", "allOf", "$ref", "enum", "const", "required"]
    keys += ["additionalProperties", "description", "minimum", "maxItems", "default"]
    leaves = [
        "string",
        "object",
        "array",
        "integer",
        "null",
        "#",
        "#/properties",
        "#/anyOf/0",
        -1.5,
        1,
        True,
        None,
    ]

    def anything(depth):
        kind = chance.random() if depth else 0
        if kind < 0.3:
            return chance.choice(leaves)
        if kind < 0.5:
            return [anything(depth - 1) for _ in range(chance.randrange(3))]
        return {key: anything(depth - 1) for key in chance.sample(keys, 4)}

    for _ in range(150):
        found = schemas.plain({"properties": {"a": anything(4), "b": anything(3)}})
        Draft202012Validator.check_schema(found)
        assert '"$ref": "' not in json.dumps(found)
