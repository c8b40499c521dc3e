"""The size of a text in tokens, without a tokenizer."""

import json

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
