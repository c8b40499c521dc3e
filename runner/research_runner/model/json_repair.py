"""Read the JSON that a model meant, from text that is seldom just that.

A value that was cut off is dropped. The json-repair library would complete it, and so make up a URL.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from research_core.text import clean, clean_json
from research_runner.model.markup import without_markup

_MOST_JSON_STARTS = 200
_DECODER, _OPENING = json.JSONDecoder(strict=False), re.compile(r"[{\[]")


def json_in(text: str) -> Iterator[Any]:
    """Each JSON object or array in a text, whatever prose or fences surround it."""
    position = 0
    for _ in range(_MOST_JSON_STARTS):
        if not (start := _OPENING.search(text, position)):
            return
        try:
            value, position = _DECODER.raw_decode(text, start.start())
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
    found = next(json_in(text), None)
    if isinstance(found, dict) and not _is_unfinished_object(text):
        return found
    try:
        return from_json(text.rstrip("}, \n"), allow_partial=True)
    except ValueError:
        return found if isinstance(found, dict) else text


def _is_unfinished_object(text: str) -> bool:
    """The first whole object in such a text is only one of its values."""
    try:
        _DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return text.startswith("{")
    return False
