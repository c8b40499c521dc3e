"""A request as an answerer reads it. No text is wrapped, cut or escaped."""

import json
from collections.abc import Iterator
from typing import Any

from hack.relay.answers import CALL_FORM, END, Call, Json

_NOT_SETTINGS = {"model", "messages", "tools", "stream", "stream_options"}


def whole(name: str, request: Json) -> str:
    tools = [_tool(tool["function"]) for tool in request.get("tools") or []]
    return _document(name, request, [*tools, *_messages(request, 0)])


def continuation(name: str, request: Json, earlier: str, start: int) -> str:
    """Only the messages from `start` on."""
    note = (
        f"This continues request {earlier}: the same tools and messages, your answer to it, then what"
        f" follows. If you have not read {earlier}, read {name}.request.md instead.\n"
    )
    return _document(name, request, [note, *_messages(request, start)])


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] if part.get("type") == "text" else _json(part) for part in content)


def calls_of(message: Json) -> list[Call]:
    functions = (call["function"] for call in message.get("tool_calls") or [])
    return [Call(function["name"], _arguments(function["arguments"])) for function in functions]


def _arguments(text: str) -> Json:
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {"(not a JSON object)": text}


def _document(name: str, request: Json, parts: list[str]) -> str:
    settings = "".join(f"{key}: {_json(it)}\n" for key, it in request.items() if key not in _NOT_SETTINGS)
    footer = (
        "Write the assistant's next message and nothing else. Plain text is its content.\n"
        + (f"{CALL_FORM}\n" if request.get("tools") else "")
        + f"Give it to `python -m hack.relay answer FOLDER {name}` on standard input,"
        f" or write it to {name}.answer.md with {END} as its last line."
    )
    head = f"Request {name}, for the model {request.get('model')}\n{settings}"
    return "\n".join([head, *parts, _section("HOW TO ANSWER", footer)])


def _tool(function: Json) -> str:
    schema = _json(function.get("parameters", {}))
    return _section(f"TOOL {function['name']}", f"{function.get('description', '')}\nArguments: {schema}")


def _messages(request: Json, start: int) -> Iterator[str]:
    # An answerer never sees the ids of its calls, so a result names its call by place.
    places = {}
    for index, message in enumerate(request["messages"]):
        for place, call in enumerate(message.get("tool_calls") or [], 1):
            places[call["id"]] = f"call {place}, {call['function']['name']}"
        if index < start:
            continue
        role = message["role"].upper()
        if call_id := message.get("tool_call_id"):
            role += f" RESULT of {places.get(call_id, call_id)}"
        parts = [text_of(message), *map(_call, calls_of(message))]
        yield _section(role, "\n".join(filter(None, parts)))


def _call(call: Call) -> str:
    lines = [f"@@call {call.name}"]
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else _json(value)
        lines.append(f"@@arg {name}\n{text}" if "\n" in text else f"@@arg {name} {text}")
    return "\n".join(lines)


def _section(title: str, text: str) -> str:
    """Not a Markdown heading, since messages are full of those."""
    return f"======== {title} ========\n{text}\n"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
