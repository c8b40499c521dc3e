"""Read the JSON that a model meant, from text that is seldom just that."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from research_core.text import clean, clean_json
from research_runner.model.markup import without_markup

_MOST_JSON_STARTS = 200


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


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def read_arguments(value: Any) -> dict[str, Any]:
    """A tool call's arguments; empty if they cannot be read."""
    for _ in range(2):  # some servers encode them twice
        if isinstance(value, str):
            value = _decode(clean(value).strip())
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    arguments: dict[str, Any] = clean_json(value) if isinstance(value, dict) else {}
    return {name: without_markup(it) or it if isinstance(it, str) else it for name, it in arguments.items()}


def _decode(text: str) -> Any:
    text = text if text.startswith(("{", "[", '"')) else without_markup(text)
    if isinstance(whole := next(json_in(text), None), dict):
        return whole
    try:
        return from_json(text.rstrip("}, \n"), allow_partial=True)
    except ValueError:
        return text
