"""Take the runner's secrets out of a reply, before anything can store it or send it on.

It works on the reply as read: only then are a stream's pieces and a message's parts one text.
"""

from dataclasses import replace
from typing import Any

from research_core.redaction import redact_content
from research_runner.model.messages import Reply, ToolCall


def without_secrets(reply: Reply) -> Reply:
    return replace(
        reply,
        text=redact_content(reply.text),
        refusal=redact_content(reply.refusal),
        calls=[ToolCall(**{name: _redacted(it) for name, it in vars(call).items()}) for call in reply.calls],
        provider_fields=_redacted(reply.provider_fields),
    )


def _redacted(value: Any) -> Any:
    match value:
        case str():
            return redact_content(value)
        case list():
            return [_redacted(item) for item in value]
        case dict():
            return {redact_content(name): _redacted(item) for name, item in value.items()}
    return value
