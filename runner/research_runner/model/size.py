"""The size of a text in tokens, without a tokenizer."""

import json
from collections.abc import Iterable

# English takes about four bytes a token and Chinese about three, so this errs on the safe side.
BYTES_PER_TOKEN = 3


def tokens(value: object) -> int:
    text = json.dumps(value, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def shorten(text: str, limit: int) -> str:
    """The beginning of `text` that fits in `limit` tokens."""
    while text and (size := tokens(text)) > limit:
        text = text[: len(text) * max(limit, 0) // (size + 1)]
    return text


def characters(text: str, limit: int) -> int:
    """How many characters of a text like this make `limit` tokens."""
    sample = text[:: max(1, len(text) // 2000)]
    return min(limit * BYTES_PER_TOKEN, limit * len(sample) // tokens(sample) + 1)


def within(texts: Iterable[str], limit: int) -> list[str]:
    """The first of the texts, as many as fit in `limit` tokens."""
    kept = []
    for text in texts:
        if (limit := limit - tokens(text) - 2) < 0:
            break
        kept.append(text)
    return kept
