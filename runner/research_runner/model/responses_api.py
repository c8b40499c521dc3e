"""OpenAI's Responses API, used without state: the server stores nothing, and gets its reasoning back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from research_core.text import clean, clean_json
from research_runner.model.markup import without_markup
from research_runner.model.messages import Finish, Message, Reply, Request
from research_runner.model.text_calls import call_of

# Chat completions' names, which this API refuses. ChatOpenAI translates them.
_TRANSLATED = ("max_tokens", "max_completion_tokens", "reasoning_effort")
_REASONING_FIELDS = ("type", "id", "summary", "content", "encrypted_content")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")


def optional_fields(*, stream: bool) -> dict[str, Any]:
    return {"include": ["reasoning.encrypted_content"]}


def invocation(request: Request, parameters: Mapping[str, Any]) -> tuple[list[BaseMessage], dict[str, Any]]:
    """The arguments of `ChatOpenAI.ainvoke`."""
    translated = {name: value for name, value in parameters.items() if name in _TRANSLATED}
    verbatim = {name: value for name, value in parameters.items() if name not in _TRANSLATED}
    return list(map(_encode, request.messages)), {**translated, "store": False, "extra_body": verbatim}


def _encode(message: Message) -> BaseMessage:
    if message.role == "tool":
        return ToolMessage(message.text, tool_call_id=message.call_id)
    if message.role != "assistant":
        return SystemMessage(message.text) if message.role == "system" else HumanMessage(message.text)
    items: list[str | dict[str, Any]] = list(message.provider_fields.get("reasoning_items", []))
    if message.text:
        items.append({"type": "text", "text": message.text, "phase": message.provider_fields.get("phase")})
    for call in message.calls:
        item = {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments_json,
        }
        items.append(item | dict(call.provider_fields))
    return AIMessage(items)


def read(body: Any) -> Reply | None:
    """None if the body holds no output, or output that broke off in an error."""
    if not isinstance(body, dict) or not isinstance(body.get("output"), list) or error_in(body):
        return None
    messages = _items(body["output"], "message")
    # What a model says on its way to the answer is marked as commentary.
    answers = [message for message in messages if message.get("phase") != "commentary"] or messages
    parts = [part for message in answers for part in _items(message.get("content"), "output_text", "refusal")]
    reasoning = [
        {name: item[name] for name in _REASONING_FIELDS if item.get(name) is not None}
        for item in _items(body["output"], "reasoning")
        if item.get("encrypted_content")  # without it, the server would look for a stored item
    ]
    fields = {"reasoning_items": reasoning, "phase": answers and answers[-1].get("phase")}
    finish = _finish(body)
    return Reply(
        text=without_markup(_joined(parts, "text"), cut_off=finish != "stop"),
        calls=[
            replace(
                call,
                id=str(item.get("call_id") or ""),
                # The server pairs reasoning with the item that followed it, by that item's id.
                provider_fields={"id": clean(call.id)} if reasoning and call.id else {},
            )
            for item in _items(body["output"], "function_call")
            if (call := call_of(item))
        ],
        finish=finish,
        refusal=_joined(parts, "refusal"),
        provider_fields=clean_json({name: value for name, value in fields.items() if value}),
    )


def error_in(body: Any) -> Any:
    match body:
        case {"error": error} if error:
            return error
        case {"status": "failed" | "cancelled" | "in_progress" | "queued" as status}:
            return {"message": f"The reply broke off, with the status {status}"}
    return None


def assemble(events: Iterable[dict[str, Any]], *, closed: bool) -> dict[str, Any] | None:
    """A stream as the body that would have come whole, which its last event holds. None if it was cut."""
    finished_items = []
    for event in events:
        match event:
            case {"type": "response.output_item.done", "item": item}:
                finished_items.append(item)
            case {"type": str(kind), "response": dict(body)} if kind in _LAST_EVENTS:
                return body | {"output": body.get("output") or finished_items}
            case {"type": "error"} | {"error": dict()}:
                return {"error": event.get("error") or event, "output": finished_items}
    return None


def _finish(body: dict[str, Any]) -> Finish:
    if body.get("status") != "incomplete":
        return "stop"
    return "filter" if "content_filter" in str(body.get("incomplete_details")) else "length"


def _items(listed: Any, *kinds: str) -> list[dict[str, Any]]:
    items = listed if isinstance(listed, list) else []
    return [item for item in items if isinstance(item, dict) and item.get("type") in kinds]


def _joined(parts: Iterable[dict[str, Any]], field: str) -> str:
    return clean("".join(part[field] for part in parts if isinstance(part.get(field), str)))
