"""A stand-in for a model server's prefix cache, which also counts what a perfect cache could have served."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

BYTES_A_TOKEN = 4
# As OpenAI's: nothing below 1,024 tokens, and then whole blocks of 128.
_LEAST, _BLOCK = 1024, 128
_SHORTEST_LINE = 20  # bytes; shorter ones recur by chance


@dataclass(frozen=True)
class Input:
    """Of one request, in tokens."""

    tokens: int
    cached: int
    sent_before: int
    """What an earlier request held too, wherever it stood there."""


def prompt_of(request: dict[str, Any]) -> bytes:
    """As a server lays it out: the tools, and then the messages."""
    parts = [json.dumps(request.get("tools", []))]
    for message in request["messages"]:
        parts += [f"<{message['role']}>", message.get("content") or ""]
        parts += [json.dumps(call["function"]) for call in message.get("tool_calls", [])]
    return "\n".join(parts).encode()


class PrefixCache:
    def __init__(self) -> None:
        self._prefixes: set[bytes] = set()
        self._lines: set[bytes] = set()

    def look_up(self, prompt: bytes) -> Input:
        cached = _BLOCK * sum(prefix in self._prefixes for prefix in _prefixes(prompt))
        cached *= cached >= _LEAST
        rest = prompt[cached * BYTES_A_TOKEN :].splitlines(keepends=True)
        repeated = sum(len(line) for line in rest if len(line) >= _SHORTEST_LINE and line in self._lines)
        return Input(len(prompt) // BYTES_A_TOKEN, cached, cached + repeated // BYTES_A_TOKEN)

    def add(self, prompt: bytes) -> None:
        self._prefixes.update(_prefixes(prompt))
        self._lines.update(prompt.splitlines(keepends=True))


def _prefixes(prompt: bytes) -> Iterator[bytes]:
    digest, size = hashlib.sha256(), _BLOCK * BYTES_A_TOKEN
    for end in range(size, len(prompt) + 1, size):
        digest.update(prompt[end - size : end])
        yield digest.digest()
