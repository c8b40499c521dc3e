"""Read a server's count of a call's tokens, under the names of either API."""

from dataclasses import dataclass
from typing import Any

from research_runner.model.size import tokens


@dataclass(frozen=True)
class Usage:
    """A count is 0 where the server gave none, or none that can be believed."""

    input: int = 0
    output: int = 0
    cached: int = 0
    """The part of the input that was read from the server's cache."""
    cache_write: int = 0
    """The part that was written to it."""


def read_usage(body: Any) -> Usage:
    usage = body.get("usage") if isinstance(body, dict) else None
    if not isinstance(usage, dict):
        return Usage()
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    counts = usage | (details if isinstance(details, dict) else {})

    def count(*names: str) -> int:
        values = map(counts.get, names)
        return next((int(v) for v in values if isinstance(v, int | float) and 1 <= v < 10**9), 0)

    sent, written = count("prompt_tokens", "input_tokens"), count("completion_tokens", "output_tokens")
    cached = count("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    cache_write = count("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
    if not sent:
        return Usage(output=written)
    if max(cached, cache_write) > sent:  # Anthropic's way, in which the input leaves out both
        sent += cached + cache_write
    cached = min(cached, sent - cache_write)
    # Some servers count reasoning in the total alone.
    return Usage(sent, max(written, count("total_tokens") - sent), cached, cache_write)


def estimate_output(body: dict[str, Any]) -> int:
    """From the reply as it came, since its thoughts are paid for too."""
    return tokens(body["choices"][0].get("message", "") if "choices" in body else body["output"])
