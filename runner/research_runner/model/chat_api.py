"""Chat completions, as the many servers that copy OpenAI's really speak them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from openai import omit

from research_core.text import clean, clean_json
from research_runner.model.markup import without_markup
from research_runner.model.messages import Finish, Message, Reply, Request
from research_runner.model.text_calls import call_of

# What servers attach to a message or a call, and refuse the next request without.
_PROVIDER_FIELDS = (
    *("reasoning_content", "reasoning", "reasoning_details", "reasoning_opaque", "thinking_blocks"),
    *("extra_content", "provider_specific_fields"),
)
_FINISHES: dict[Finish, tuple[str, ...]] = {
    "length": ("length", "max_tokens", "model_length", "model_context_window_exceeded"),
    "filter": ("content_filter", "refusal", "safety", "sensitive", "recitation", "prohibited", "guardrail"),
}
_BROKEN = ("error", "abort", "network_error", "insufficient_system_resource")
# In a stream these come whole, and may come again. Any other text comes in pieces.
_WHOLE = ("id", "type", "role", "name", "format", "finish_reason", "model", "object")


def optional_fields(*, stream: bool) -> dict[str, Any]:
    return {"stream_options": {"include_usage": True}} if stream else {}


def invocation(request: Request, parameters: Mapping[str, Any]) -> tuple[list[BaseMessage], dict[str, Any]]:
    """The arguments of `ChatOpenAI.ainvoke`.

    It would rename `max_tokens` and drop the provider fields, so both go in `extra_body`, which it sends
    as it is and in place of its own.
    """
    messages = list(map(_encode, request.messages))
    body = {"stream": omit, **parameters, "messages": messages}
    return convert_to_messages(messages), {"extra_body": body}


def _encode(message: Message) -> dict[str, Any]:
    encoded = {"role": message.role, "content": message.text, **_provider_fields(message.provider_fields)}
    if message.call_id:
        encoded["tool_call_id"] = message.call_id
    if message.calls:
        encoded["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments_json},
                **_provider_fields(call.provider_fields),
            }
            for call in message.calls
        ]
    return encoded


def read(body: Any) -> Reply | None:
    """None if the body holds no message, or one that broke off in an error."""
    match body:
        case {"choices": [{"finish_reason": str(reason)} as choice, *_]} if (
            not choice.get("message") and _finish(reason.lower()) != "stop" and not error_in(body)
        ):
            return Reply("", finish=_finish(reason.lower()))  # Gemini leaves out the message that it stopped
        case {"choices": [{"message": dict(message)} as choice, *_]} if not error_in(body):
            finish = _finish(str(choice.get("finish_reason")).lower())
            listed = message.get("tool_calls") or message.get("function_call") or []
            return Reply(
                text=without_markup(_text(message.get("content")), cut_off=finish != "stop"),
                calls=[
                    replace(call, provider_fields=_provider_fields(item))
                    for item in (listed if isinstance(listed, list) else [listed])
                    if (call := call_of(item))
                ],
                finish=finish,
                refusal=_text(message.get("refusal")) or _text(message.get("content"), kind="refusal"),
                provider_fields=_provider_fields(message),
            )
    return None


def _finish(reason: str) -> Finish:
    for finish, words in _FINISHES.items():
        if reason.startswith(words):
            return finish
    return "stop"


def error_in(body: Any) -> Any:
    """OpenRouter answers 200 when a reply breaks off, and puts the error beside the text so far."""
    match body:
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": str(reason)}, *_]} if reason.lower() in _BROKEN:
            return {"message": f"The reply broke off, with the finish reason {reason}"}
    return None


def assemble(events: Iterable[dict[str, Any]], *, closed: bool) -> dict[str, Any] | None:
    """A stream as the body that would have come whole. None if it was cut; `closed` says it was not."""
    body: dict[str, Any] = {}
    choice: dict[str, Any] = {}
    for event in events:
        body |= {key: value for key, value in event.items() if value and key != "choices"}
        match event:
            case {"choices": [dict(piece), *_]}:
                _merge(choice, {"message": piece.pop("delta", None), **piece})
    if choice:
        message = choice["message"] if isinstance(choice.get("message"), dict) else {}
        body["choices"] = [choice | {"message": {"role": "assistant", **message}}]
    return body if closed or choice.get("finish_reason") or error_in(body) else None


def _merge(whole: dict[str, Any], piece: dict[str, Any]) -> None:
    for key, value in piece.items():
        so_far = whole.get(key)
        if isinstance(value, dict):
            whole[key] = so_far if isinstance(so_far, dict) else {}
            _merge(whole[key], value)
        elif isinstance(value, list):
            whole[key] = so_far if isinstance(so_far, list) else []
            for item in value:
                _merge_item(whole[key], item)
        elif isinstance(value, str) and isinstance(so_far, str | list) and key not in _WHOLE:
            whole[key] += value if isinstance(so_far, str) else [value]
        elif value is not None and not so_far:
            whole[key] = value


def _merge_item(items: list[Any], piece: Any) -> None:
    """A piece goes on with the last item that it does not contradict: Gemini gives all calls one index."""

    def goes_on(item: Any) -> bool:
        if not isinstance(item, dict) or not isinstance(piece, dict):
            return False
        if piece.get("index") is None and item.get("signature"):  # a thinking block ends in its signature
            return False
        keys = [key for key in ("index", "id", "type") if piece.get(key) not in (None, "") and key in item]
        return (
            all(item[key] == piece[key] for key in keys)
            and "data" not in piece
            and not _is_new_call(item, piece)
        )

    if earlier := next(filter(goes_on, reversed(items[-20:])), None):
        _merge(earlier, piece)
    else:
        items.append(piece)


def _is_new_call(item: dict[str, Any], piece: dict[str, Any]) -> bool:
    match item, piece:
        case {"function": {"arguments": str(ended)}}, {
            "function": {"name": str(name), "arguments": str(begun)}
        }:
            return bool(name) and ended.endswith("}") and begun.startswith("{")
    return False


def _text(content: Any, kind: str = "text") -> str:
    if isinstance(content, list):
        parts = (p.get(kind) if isinstance(p, dict) and p.get("type", "text") == kind else p for p in content)
        return clean("".join(part for part in parts if isinstance(part, str)))
    return clean(content) if isinstance(content, str) and kind == "text" else ""


def _provider_fields(source: Mapping[str, Any]) -> dict[str, Any]:
    return {key: clean_json(source[key]) for key in _PROVIDER_FIELDS if source.get(key) is not None}
