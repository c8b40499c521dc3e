"""The stand-in model with a real one's pace and a prefix cache. It keeps an account of each call."""

import json
import time
from dataclasses import dataclass

from tests.support.model import Call, Reply, StandInModel
from tests.support.prefix_cache import BYTES_A_TOKEN, Input, PrefixCache, prompt_of

_INPUT_TOKENS_A_SECOND = 20_000  # of what is not cached


@dataclass(frozen=True)
class Pace:
    first_token: float
    """In seconds, for a short request."""
    tokens_a_second: float


@dataclass(frozen=True)
class Served:
    call: Call
    input: Input
    output: int
    seconds: float


class PacedModel(StandInModel):
    """Without a pace it answers at once."""

    def __init__(self, pace: Pace | None = None) -> None:
        super().__init__()
        self.pace = pace
        self.served: list[Served] = []
        self._cache = PrefixCache()

    def answer(self, call: Call) -> Reply:
        prompt, reply = prompt_of(call.body), super().answer(call)
        if not reply.has_choices:
            return reply
        sent, output = self._cache.look_up(prompt), _output_tokens(reply)
        reading = writing = 0.0
        if self.pace:
            reading = self.pace.first_token + (sent.tokens - sent.cached) / _INPUT_TOKENS_A_SECOND
            writing = output / self.pace.tokens_a_second
        time.sleep(reading)
        self._cache.add(prompt)  # so requests that come together cannot serve each other
        time.sleep(writing)
        self.served.append(Served(call, sent, output, reading + writing))
        usage = {"prompt_tokens": sent.tokens, "completion_tokens": output}
        return Reply(
            reply.body | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": sent.cached}}}
        )


def _output_tokens(reply: Reply) -> int:
    message = reply.body["choices"][0]["message"]
    calls = "".join(json.dumps(call["function"]) for call in message.get("tool_calls", []))
    return len(f"{message['content'] or ''}{calls}".encode()) // BYTES_A_TOKEN + 1
