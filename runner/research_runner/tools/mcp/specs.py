"""What the model is told of a server's tool, within that tool's share of the context window."""

import re
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from research_core.text import one_line
from research_runner.model.messages import Parameter, ToolSpec, TypedParameter
from research_runner.model.size import shorten, tokens
from research_runner.prompts.quoting import inert
from research_runner.tools.mcp.schemas import DETAILS, Schema, simplified

FOCUS = Parameter("Optional: headings or words to look for in a long result", required=False, longest=300)

_LONGEST_NAME = 64
_LEAST_TOKENS, _MOST_TOKENS = 120, 1500


def share_of(window: int, tools: int) -> int:
    """The tokens that each tool's spec may take, so that all together take a fifth of the window."""
    return max(_LEAST_TOKENS, min(_MOST_TOKENS, window // 5 // tools))


def tool_name(server: str, tool: str) -> str:
    """The name that the model sees. It is unique, since no server's name holds `__`."""
    return _valid(f"{server}__{tool}")


def argument_names(names: Iterable[str]) -> dict[str, str]:
    """Map the name that the model sees to the server's. Anthropic refuses names such as `$filter`."""
    return {_valid(name): name for name in names}


def spec_of(name: str, about: str, description: str, schema: Schema, room: int, *, focus: bool) -> ToolSpec:
    """A spec of about `room` tokens. To fit, it loses detail first, and then optional parameters.

    `about` is the profile's description of the server.
    """
    told = " ".join(filter(None, [_within(about, room // 4), _within(inert(description), room // 3)]))
    extra = {"focus": FOCUS} if focus and "focus" not in schema.get("properties", {}) else {}
    for detail in DETAILS:
        parameters = parameters_of(simplified(schema, detail))
        if tokens((spec := ToolSpec(name, told, parameters | extra)).function()) <= room:
            return spec
    optional = [name for name, parameter in parameters.items() if not parameter.required]
    while optional and tokens(spec.function()) > room:
        del parameters[optional.pop()]
        spec = replace(spec, parameters=parameters | extra)
    if tokens(spec.function()) > 2 * room:  # many choices within what it requires
        spec = replace(spec, parameters={name: _bare(it) for name, it in parameters.items()} | extra)
    return spec


def _bare(parameter: Parameter) -> Parameter:
    kind = parameter.described().get("type")
    schema = {"type": kind, "items": {}} if kind == "array" else {"type": kind} if kind else {}
    return TypedParameter("", schema=schema)


def parameters_of(schema: Schema) -> dict[str, Parameter]:
    properties = schema["properties"]
    return {
        shown: TypedParameter("", required=name in schema["required"], schema=properties[name])
        for shown, name in argument_names(properties).items()
    }


def _valid(name: str) -> str:
    """A name that model APIs accept. One that had to change ends in a hash, so that no two are alike."""
    valid = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if valid == name and 0 < len(name) <= _LONGEST_NAME:
        return name
    return f"{valid[: _LONGEST_NAME - 9]}_{sha256(name.encode()).hexdigest()[:8]}"


def _within(text: str, limit: int) -> str:
    text = one_line(text, 2000)
    return text if tokens(text) <= limit else f"{shorten(text, limit)}…"
