"""Stand-ins that hold a client to a model service's published contract, and follow the usual script."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from tests.support import streams
from tests.support.model import Call, Reply, StandInModel

_RESPONSES_FIELDS = {
    "model",
    "input",
    "tools",
    "store",
    "stream",
    "include",
    "max_output_tokens",
    "reasoning",
}


def _signature(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _tokens(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False)) // 4


class StandInOpenAI(StandInModel):
    """A current reasoning model, with a prompt cache. `calls` holds each request in chat's form."""

    def __init__(self, *, can_skip_reasoning: bool = True, **script: Any) -> None:
        super().__init__(**script)
        self.can_skip_reasoning = can_skip_reasoning
        self.requests: list[dict[str, Any]] = []
        """To the Responses API, as they came."""
        self.usages: list[dict[str, Any]] = []

    def route(self, path: str, call: Call) -> Reply:
        if path == f"{urlsplit(self.url).path}/responses":
            return self._respond(call)
        effort = call.body.get("reasoning_effort")
        if effort == "none" and not self.can_skip_reasoning:
            why = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
            return Reply.error(400, why, param="reasoning_effort", code="unsupported_value")
        if call.body.get("tools") and effort != "none":
            why = (
                f"Function tools with reasoning_effort are not supported for {call.body['model']} in "
                "/v1/chat/completions. To use function tools, use /v1/responses."
            )
            return Reply.error(400, why, param="reasoning_effort")
        return super().route(path, call)

    def _respond(self, call: Call) -> Reply:
        request = call.body
        if problem := _breach(request):
            return Reply.error(400, problem)
        reply = self.answer(replace(call, body=_as_chat(request)))
        if reply.has_choices:
            body = _as_response(reply.body["choices"][0], request, len(self.requests))
            body["usage"] = self._usage(request, body)
            self.requests.append(request)
            return Reply.stream(streams.response_events(body)) if request.get("stream") else Reply(body)
        return reply

    def _usage(self, request: dict[str, Any], response: dict[str, Any]) -> dict[str, Any]:
        """The longest start that an earlier request shares is read from the cache; the rest is written."""

        def shared(earlier: dict[str, Any]) -> int:
            pairs = takewhile(
                lambda pair: pair[0] == pair[1], zip(*map(_prompt, (earlier, request)), strict=False)
            )
            return sum(_tokens(item) for item, _ in pairs)

        sent, cached = sum(map(_tokens, _prompt(request))), max(map(shared, self.requests), default=0)
        details = {"cached_tokens": cached, "cache_write_tokens": sent - cached}
        usage = {"input_tokens": sent, "input_tokens_details": details}
        self.usages.append(usage | {"output_tokens": _tokens(response["output"]), "model": request["model"]})
        return self.usages[-1]


def _prompt(request: dict[str, Any]) -> list[Any]:
    return [[request["model"], request.get("tools")], *request["input"]]


def _breach(request: dict[str, Any]) -> str | None:
    if unknown := sorted(request.keys() - _RESPONSES_FIELDS):
        return f"Unsupported parameter: '{unknown[0]}'."
    if request.get("store") is not False:
        return "This organisation retains no data, so 'store' must be false."
    if request.get("max_output_tokens", 16) < 16:
        return "Invalid 'max_output_tokens': integer below minimum value."
    if any("name" not in tool for tool in request.get("tools", [])):
        return "Missing required parameter: 'tools[0].name'."
    reasoned = set()
    for item in request["input"]:
        if item.get("type") == "reasoning":
            if "summary" not in item:
                return "Missing required parameter: 'summary'."
            if item.get("encrypted_content") != _signature([request["model"], item["id"]]):
                return f"The encrypted content for item {item['id']} could not be verified."
            reasoned.add(item["id"].removeprefix("rs_"))
        elif item.get("type") == "function_call" and item["call_id"].split("_")[1] not in reasoned:
            return f"Item '{item['call_id']}' was provided without its required 'reasoning' item."
    return None


def _as_chat(request: dict[str, Any]) -> dict[str, Any]:
    messages: list[dict[str, Any]] = []
    for item in request["input"]:
        match item:
            case {"type": "reasoning"}:
                messages.append({"role": "assistant", "content": ""})
            case {"type": "function_call", "call_id": id}:
                messages[-1].setdefault("tool_calls", []).append({"id": id, "function": item})
            case {"type": "function_call_output", "call_id": id, "output": output}:
                messages.append({"role": "tool", "tool_call_id": id, "content": output})
            case {"role": role, "content": content}:
                text = content if isinstance(content, str) else "".join(part["text"] for part in content)
                messages.append({"role": role, "content": text})
    return {name: value for name, value in request.items() if name != "input"} | {"messages": messages}


def _as_response(choice: dict[str, Any], request: dict[str, Any], number: int) -> dict[str, Any]:
    message, reasoning = choice["message"], {"type": "reasoning", "id": f"rs_{number}", "summary": []}
    if "reasoning.encrypted_content" in request.get("include", []):
        reasoning["encrypted_content"] = _signature([request["model"], reasoning["id"]])
    parts = [
        {"type": kind, name: message[source]}
        for source, kind, name in (("content", "output_text", "text"), ("refusal", "refusal", "refusal"))
        if message.get(source)
    ]
    said = (
        [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": parts}] if parts else []
    )
    calls = [
        {
            "type": "function_call",
            "id": f"fc_{number}_{n}",
            "call_id": f"call_{number}_{n}",
            **call["function"],
        }
        for n, call in enumerate(message.get("tool_calls", []))
    ]
    stopped = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(choice["finish_reason"])
    return {
        "id": f"resp_{number}",
        "object": "response",
        "status": "incomplete" if stopped else "completed",
        "incomplete_details": stopped and {"reason": stopped},
        "error": None,
        "output": [reasoning, *said, *calls],
    }


class StandInAzure(StandInOpenAI):
    """Its content filter refuses any request that holds the word FLAGGED."""

    def __init__(self, **script: Any) -> None:
        super().__init__(**script)
        self.url = self.url.replace("/v1", "/openai/v1")

    def route(self, path: str, call: Call) -> Reply:
        if "FLAGGED" in json.dumps(call.body):
            why = "The response was filtered due to the prompt triggering the content management policy."
            inner = {"code": "ResponsibleAIPolicyViolation"}
            return Reply.error(400, why, param="prompt", code="content_filter", innererror=inner)
        return super().route(path, call)


class StandInClaude(StandInModel):
    """As OpenRouter serves it: each thought is signed together with all that came before it."""

    def answer(self, call: Call) -> Reply:
        messages = call.body["messages"]

        def thought(before: int) -> list[dict[str, Any]]:
            signature = _signature([call.body.get("tools"), messages[:before]])
            return [{"type": "reasoning.text", "text": "Let me think.", "signature": signature, "index": 0}]

        for at, message in enumerate(messages):
            if message.get("tool_calls") and message.get("reasoning_details") != thought(at):
                return Reply.error(400, f"messages.{at}: Invalid `signature` in `thinking` block")
        reply = super().answer(call)
        if reply.has_choices:
            reply.body["choices"][0]["message"]["reasoning_details"] = thought(len(messages))
        return reply


class StandInGemini(StandInModel):
    """It signs a turn's first call, and streams each call whole, all of them under one index."""

    def route(self, path: str, call: Call) -> Reply:
        signed = {"google": {"thought_signature": "c2lnbmVk"}}
        turns = [message["tool_calls"] for message in call.body["messages"] if message.get("tool_calls")]
        if any(calls[0].get("extra_content") != signed for calls in turns):
            return Reply([{"error": {"code": 400, "message": "A call is missing a thought_signature."}}], 400)
        reply = self.answer(call)
        if not reply.has_choices or not (calls := reply.body["choices"][0]["message"].get("tool_calls")):
            return reply
        calls[0]["extra_content"] = signed
        deltas = [{"delta": {"tool_calls": [it | {"id": "", "index": 0}]}} for it in calls]
        events = [
            {"choices": [it], "usage": reply.body["usage"]} for it in [*deltas, {"finish_reason": "stop"}]
        ]
        return Reply.stream([*events, "[DONE]"]) if call.body.get("stream") else reply


class StandInOllama(StandInModel):
    """It keeps half its window of a prompt that is too long, and only its count says so."""

    def __init__(self, *, window: int = 32_768, **script: Any) -> None:
        super().__init__(**script)
        self.window = window
        self.truncated: list[Call] = []

    def answer(self, call: Call) -> Reply:
        reply = super().answer(call)
        if reply.has_choices and reply.body["usage"]["prompt_tokens"] > self.window:
            self.truncated.append(call)
            reply.body["usage"]["prompt_tokens"] = self.window // 2 + 2
        return reply


class StandInBehindAProxy(StandInModel):
    """A report takes 150 seconds, and the proxy gives up on a request that is silent for 60."""

    def route(self, path: str, call: Call) -> Reply:
        reply = super().route(path, call)
        if call.kind != "write":
            return reply
        if not call.body.get("stream"):
            pieces, pause = [b"<html><h1>504 Gateway Time-out</h1></html>"], 60.0
            reply = Reply(None, 504, {"Content-Type": "text/html"})
        else:
            pieces = reply.body()
            pause = 150 / len(pieces)

        async def slowly() -> AsyncIterator[bytes]:
            for piece in pieces:
                await asyncio.sleep(pause)
                yield piece

        return replace(reply, body=slowly)
