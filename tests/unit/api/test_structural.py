from typing import Annotated, Any, Literal

import pytest
from pydantic import Field, create_model

from research_core.api.base import Model
from research_core.api.structural import SchemaError, structural_schema


class Inner(Model):
    """Says what the type is."""

    some_text: str


def convert(annotation: Any, field: Any = ...) -> dict[str, Any]:
    return structural_schema(create_model("Outer", __base__=Model, x=(annotation, field)))["properties"]["x"]


@pytest.mark.parametrize(
    ("annotation", "default", "schema"),
    [
        (Annotated[str, Field(max_length=3)] | None, None, {"type": "string", "maxLength": 3}),
        (bool, False, {"type": "boolean", "default": False}),
        (int, ..., {"type": "integer", "format": "int64"}),
        (Literal["only"], ..., {"type": "string", "enum": ["only"]}),
        (dict[str, str], ..., {"type": "object", "additionalProperties": {"type": "string"}}),
        (dict[str, Any], ..., {"type": "object", "x-kubernetes-preserve-unknown-fields": True}),
    ],
)
def test_a_field_keeps_its_constraints(annotation, default, schema):
    assert convert(annotation, default) == schema


def test_a_nested_model_is_inlined_under_the_fields_own_description():
    assert convert(Inner | None, Field(default=None, description="Says what\n  the field is.")) == {
        "type": "object",
        "description": "Says what the field is.",
        "properties": {"someText": {"type": "string"}},
        "required": ["someText"],
    }


@pytest.mark.parametrize(
    "annotation", [int | str, set[str], tuple[int, str], Annotated[int, Field(gt=0)], Any]
)
def test_what_a_crd_cannot_express_is_an_error_that_names_the_field(annotation):
    with pytest.raises(SchemaError, match=r"Outer\.x"):
        convert(annotation)
