"""A request to the model, and its size without a tokenizer."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]
Purpose = Literal["plan", "research", "write", "judge"]

# English takes about four bytes a token and Chinese about three, so this errs on the safe side.
BYTES_PER_TOKEN = 3


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    tools: list[dict[str, Any]] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return tokens(self.messages) + tokens(self.tools)


def tokens(value: object) -> int:
    text = json.dumps(value, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def shorten(text: str, limit: int) -> str:
    """The beginning of `text` that fits in `limit` tokens."""
    while text and (size := tokens(text)) > limit:
        text = text[: len(text) * max(limit, 0) // (size + 1)]
    return text


def message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
