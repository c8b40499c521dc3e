"""A stand-in's whole answer, as the server-sent events in which each API would stream it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

_PIECE = 7  # characters; small, so that words, tags and JSON are all split


def framed(events: Iterable[Any]) -> list[bytes]:
    return [f"data: {it if isinstance(it, str) else json.dumps(it)}\n\n".encode() for it in events]


def chat_events(body: dict[str, Any], *, with_usage: bool) -> Iterator[Any]:
    (choice,) = body["choices"]
    for delta in _deltas(choice["message"]):
        yield {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]}
    ending = {name: value for name, value in choice.items() if name != "message"}
    yield {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {}, **ending}]}
    if with_usage:
        yield {"object": "chat.completion.chunk", "choices": [], "usage": body.get("usage")}
    yield "[DONE]"


def _deltas(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in message.items():
        if name == "tool_calls":
            for index, call in enumerate(value):
                function = call["function"]
                yield {name: [call | {"index": index, "function": function | {"arguments": ""}}]}
                for piece in _cut(function["arguments"]):
                    yield {name: [{"index": index, "function": {"arguments": piece}}]}
        elif isinstance(value, str) and name != "role":
            yield from ({name: piece} for piece in _cut(value))
        else:
            yield {name: value}


def response_events(body: dict[str, Any]) -> Iterator[Any]:
    yield {"type": "response.created", "response": body | {"status": "in_progress", "output": []}}
    for index, item in enumerate(body["output"]):
        for part in item.get("content", []):
            for piece in _cut(part.get("text", "")):
                yield {"type": "response.output_text.delta", "output_index": index, "delta": piece}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def _cut(text: str) -> list[str]:
    return [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]
