"""Turn whatever a server sent into a well-formed reply. Nothing is stored or replayed as it came."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from research_core.text import clean, clean_json

# What servers attach to a message or a call, and refuse the next request without.
_ECHOED = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
_TAGS = "think|thinking|thought|reasoning"
_THOUGHT = re.compile(rf"(?:(?<!`)<({_TAGS})>|\[(THINK)\]).*?(?:</\1>|\[/\2\]|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(rf"(?<!`)</(?:{_TAGS})>|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_XML_CALL = re.compile(r"<function=([\w.-]+)>(.*?)(?:</function>|\Z)", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<parameter=(\w+)>([^<]*)")
_CALL_START = re.compile(
    r"\s*(\{|\[\s*\{|<tool|<function|\[TOOL|```json|(web_search|fetch_url|write_report)\()"
)
_MOST_JSON_STARTS = 200


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | None
    """None if they could not be read."""
    id: str = ""
    echo: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    text: str
    """The answer, without the model's thoughts."""
    calls: list[ToolCall]
    cut_off: bool
    echo: dict[str, Any]
    tokens: int = 0


def read_reply(body: Any) -> Reply | None:
    """None if the body holds no message at all."""
    match body:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            listed = message.get("tool_calls") or message.get("function_call") or []
            calls = [_call(item) for item in (listed if isinstance(listed, list) else [listed])]
            return Reply(
                text=_without_thoughts(_text(message.get("content"))),
                calls=[call for call in calls if call],
                cut_off=str(choice.get("finish_reason")).lower()
                in ("length", "max_tokens", "content_filter"),
                echo=_echo(message),
            )
    return None


def read_usage(body: Any) -> tuple[int | None, int | None]:
    """The input and output tokens, where the server gave a believable count."""
    usage = body.get("usage") if isinstance(body, dict) else None

    def count(*names: str) -> int | None:
        values = (usage.get(name) for name in names) if isinstance(usage, dict) else ()
        return next((int(v) for v in values if isinstance(v, int | float) and 1 <= v < 10**9), None)

    sent, written = count("prompt_tokens", "input_tokens"), count("completion_tokens", "output_tokens")
    if sent and (total := count("total_tokens")) and total > sent + (written or 0):
        written = total - sent  # some servers count reasoning in the total alone
    return sent, written


def calls_in_text(text: str) -> list[ToolCall]:
    """Calls that the model wrote into its text, as it does when the server cannot parse its format."""
    if found := _XML_CALL.findall(text):
        return [
            ToolCall(
                name, {key: value.strip() for key, value in _XML_ARGUMENT.findall(body)} or _arguments(body)
            )
            for name, body in found
        ]
    calls = []
    for value in json_in(text):
        listed = value.get("tool_calls", value) if isinstance(value, dict) else value
        calls += [_call(item) for item in (listed if isinstance(listed, list) else [listed])]
    return [call for call in calls if call]


def looks_like_a_call(text: str) -> bool:
    """Whether a text begins as a call does, even one that cannot be read."""
    return bool(_CALL_START.match(text))


def json_in(text: str) -> Iterator[Any]:
    """Each JSON object or array in a text, whatever prose or fences surround it."""
    decoder, opening, position = json.JSONDecoder(strict=False), re.compile(r"[{\[]"), 0
    for _ in range(_MOST_JSON_STARTS):
        if not (start := opening.search(text, position)):
            return
        try:
            value, position = decoder.raw_decode(text, start.start())
            yield clean_json(value)
        except (ValueError, RecursionError):
            position = start.end()


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (
            p.get("text") if isinstance(p, dict) and p.get("type", "text") == "text" else p for p in content
        )
        content = "".join(part for part in parts if isinstance(part, str))
    return clean(content) if isinstance(content, str) else ""


def _without_thoughts(text: str) -> str:
    # A chat template may open the thought itself, so that only its end is in the reply.
    return _THOUGHT_END.split(_THOUGHT.sub("", text))[-1]


def _call(item: Any) -> ToolCall | None:
    if not isinstance(item, dict):
        return None
    function = item["function"] if isinstance(item.get("function"), dict) else item
    name = function.get("name") or function.get("tool") or function.get("function") or function.get("action")
    if not isinstance(name, str):
        return None
    keys = [key for key in ("arguments", "parameters", "args", "input", "action_input") if key in function]
    return ToolCall(
        name=clean(name).strip().removeprefix("functions."),
        arguments=_arguments(function[keys[0]] if keys else function),
        id=item["id"] if isinstance(item.get("id"), str) else "",
        echo=_echo(item),
    )


def _arguments(value: Any) -> dict[str, Any] | None:
    for _ in range(2):  # some servers encode them twice
        if isinstance(value, str):
            value = _decode(clean(value).strip())
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return clean_json(value or {}) if isinstance(value, dict | None) else None


def _decode(text: str) -> Any:
    if not text:
        return {}
    if isinstance(whole := next(json_in(text), None), dict):
        return whole
    try:
        return from_json(text.rstrip("}, \n"), allow_partial=True)
    except ValueError:
        return text


def _echo(source: dict[str, Any]) -> dict[str, Any]:
    return {key: clean_json(source[key]) for key in _ECHOED if source.get(key) is not None}
