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
    """A tool's argument, which is always text."""

    description: str
    required: bool = True
    longest: int = 400
    """In characters; the rest is cut."""
    multiline: bool = False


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
        described = {
            name: {"type": "string", "description": parameter.description}
            for name, parameter in self.parameters.items()
        }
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
