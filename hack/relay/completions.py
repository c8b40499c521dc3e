"""An answer as the body of a chat completion."""

import json
import time

from hack.relay import readable
from hack.relay.answers import Answer, Json
from hack.relay.recording import digest


def completion(request: Json, answer: Answer) -> Json:
    # Ids come from the request alone: they return in later requests, which a replay must repeat exactly.
    identity = digest(request)
    message: Json = {"role": "assistant", "content": answer.text or None}
    if answer.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{identity[:8]}_{place}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for place, call in enumerate(answer.calls, 1)
        ]
    tools = sum(_bytes(json.dumps(tool, ensure_ascii=False)) for tool in request.get("tools") or [])
    prompt, reply = (tools + sum(map(_size, request["messages"]))) // 4, max(1, _size(message) // 4)
    finish = "tool_calls" if answer.calls else "stop"
    return {
        "id": f"chatcmpl-{identity[:24]}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply},
    }


def _size(message: Json) -> int:
    functions = (call["function"] for call in message.get("tool_calls") or [])
    return _bytes(readable.text_of(message) + "".join(it["name"] + it["arguments"] for it in functions))


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
