"""What every resource model shares."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from research_core.text import one_line

GROUP = "research-operator.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"


class Model(BaseModel):
    """Snake case in Python, camel case on the wire; an attribute's docstring is its description."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        extra="forbid",
        frozen=True,
        defer_build=True,  # the plugin must start fast, and uses few of the models
    )

    def wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def explain(error: ValidationError) -> str:
    """One line that names each bad field. It never quotes a value, which may be a secret."""
    problems = []
    for problem in error.errors()[:5]:
        where = ".".join(str(part) for part in problem["loc"])
        what = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        what = what.removeprefix("Value error, ")
        problems.append(f"{where}: {what}" if where else what)
    return one_line("; ".join(problems), 1000)
