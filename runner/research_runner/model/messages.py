"""What the agent and a model say to each other, in no API's own form."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from research_runner.model.size import tokens

Purpose = Literal["plan", "research", "review", "write", "judge", "screen"]
"""Why a call is made, as the ledger records it. `screen` finds the page that a content filter refuses."""

Finish = Literal["stop", "length", "filter"]

# What the JSON around a message, a call or a tool adds to its size.
_MESSAGE_TOKENS, _CALL_TOKENS, _TOOL_TOKENS = 13, 28, 12


@dataclass(frozen=True)
class Parameter:
    """A tool's argument that is text."""

    description: str
    required: bool = True
    longest: int = 400
    """In characters; the rest is cut."""
    multiline: bool = False

    def described(self) -> dict[str, Any]:
        return {"type": "string", "description": self.description}

    def value(self, text: str) -> Any:
        """The argument that the journal stores as this text."""
        return text


@dataclass(frozen=True, kw_only=True)
class TypedParameter(Parameter):
    """An argument of any JSON type. The journal stores a string as it is, and any other as JSON."""

    schema: Mapping[str, Any]
    """With its description."""
    longest: int = 20_000
    """The tool refuses a longer one, since a part of it would mean something else."""
    takes_all: bool = False
    """It is an object of all the arguments, for a tool that does not say which it has."""

    def described(self) -> dict[str, Any]:
        return dict(self.schema)

    def text(self, value: Any) -> str:
        is_plain = self.schema.get("type") == "string" and isinstance(value, str)
        return value if is_plain else json.dumps(value, ensure_ascii=False, sort_keys=True)

    def value(self, text: str) -> Any:
        try:
            return text if self.schema.get("type") == "string" else json.loads(text)
        except (ValueError, RecursionError):  # it was shortened to fit a request
            return text


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)

    @property
    def required(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.required]

    def function(self) -> dict[str, Any]:
        """As OpenAI's APIs describe a function."""
        described = {name: parameter.described() for name, parameter in self.parameters.items()}
        schema = {"type": "object", "properties": described, "required": self.required}
        return {"name": self.name, "description": self.description, "parameters": schema}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]
    id: str = ""
    provider_fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def arguments_json(self) -> str:
        # Sorted, because Postgres reorders keys, and a resumed run must send the same bytes.
        return json.dumps(self.arguments, ensure_ascii=False, sort_keys=True)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    """The call that a tool message answers."""
    provider_fields: Mapping[str, Any] = field(default_factory=dict)
    """Reasoning and signatures that the server attached to its reply, and wants back untouched."""

    @property
    def tokens(self) -> int:
        calls = [[call.id, call.name, call.arguments_json, call.provider_fields] for call in self.calls]
        extras = [
            part for part in (self.call_id and {"call": self.call_id}, self.provider_fields, calls) if part
        ]
        return tokens(self.text) + sum(map(tokens, extras)) + _MESSAGE_TOKENS + _CALL_TOKENS * len(calls)


def size_of(messages: Iterable[Message]) -> int:
    return sum(message.tokens for message in messages)


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    reply_tokens: int = 0
    """About how long a reply it asks for, if it asks for a length."""

    @property
    def tokens(self) -> int:
        return size_of(self.messages) + sum(tokens(tool.function()) + _TOOL_TOKENS for tool in self.tools)


@dataclass(frozen=True)
class Reply:
    text: str
    """The answer, without the model's thoughts or special tokens."""
    calls: Sequence[ToolCall] = ()
    finish: Finish = "stop"
    refusal: str = ""
    """What the model said in declining, where the server marks that as such."""
    provider_fields: Mapping[str, Any] = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cut_off(self) -> bool:
        return self.finish != "stop"
