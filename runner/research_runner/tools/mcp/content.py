"""A tool's result as data, and as text that a model can read and a citation can quote."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mcp.types import (
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
)

_TEXT_TYPE = re.compile(r"text/|application/(?:[\w.-]{1,60}\+)?(?:json|xml|yaml)\b")
_WORD = re.compile(r"\w+")
_DEEPEST_INDENT = 6


def data_in(result: CallToolResult) -> Iterator[Any]:
    """The JSON in a result, which servers send as structured content, as text, or as both."""
    if (structured := _structured(result)) is not None:
        yield structured
    parsed = [_parsed(text) for block in result.content if (text := _text_in(block))]
    yield from parsed if len(parsed) == 1 else [parsed] * bool(parsed)


def text_of(result: CallToolResult) -> str:
    texts = (readable(_parsed(text)) for block in result.content if (text := _text_in(block)))
    text, structured = "\n\n".join(filter(None, texts)), _structured(result)
    # Mostly the text repeats the structured content, but it may only sum it up.
    words = {word[0] for word in _WORD.finditer(text)} if structured is not None else set()
    if all(word[0] in words for value in _values(structured) for word in _WORD.finditer(value)):
        return (text or readable(structured)).strip("\n")
    return f"{text}\n\n{readable(structured)}".strip("\n")


def why_no_text(result: CallToolResult) -> str:
    kinds = {"image": "an image", "audio": "audio", "resource": "a binary file"}
    found = dict.fromkeys(
        kinds[it.type] for it in result.content if it.type in kinds and _text_in(it) is None
    )
    if found:
        return f"The tool returned only {' and '.join(found)}, which cannot be read as text."
    return "The tool returned an empty result."


def _text_in(block: ContentBlock) -> str | None:
    match block:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case EmbeddedResource(resource=BlobResourceContents(mime_type=str(kind), blob=blob)):
            with suppress(ValueError):
                return b64decode(blob).decode("utf-8-sig") if _TEXT_TYPE.match(kind) else None
        case ResourceLink():
            return " ".join(filter(None, [f"{block.title or block.name}:", block.uri, block.description]))
    return None


def _structured(result: CallToolResult) -> Any:
    match result.structured_content:
        # The Python SDK wraps whatever is not an object.
        case {"result": inner} if len(result.structured_content) == 1:
            return _parsed(inner) if isinstance(inner, str) else inner
    return result.structured_content


def _parsed(text: str) -> Any:
    """The JSON in a text, or else the text. Decimals stay strings, since 1.10 may be a version."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")) or text.strip() == "null":
            return json.loads(text, parse_float=str, strict=False)
    return text


def readable(value: Any) -> str:
    """JSON as a Markdown list, in which a string is plain text with no escapes."""
    if not isinstance(value, dict | list):
        return "" if value is None else _scalar(value)
    lines = []
    stack = [_members(value)]
    while stack:
        if (member := next(stack[-1], None)) is None:
            stack.pop()
            continue
        (label, item), indent = member, "  " * min(len(stack) - 1, _DEEPEST_INDENT)
        if isinstance(item, dict | list) and item:
            lines.append(f"{indent}- {label or 'item:'}")
            stack.append(_members(item))
        elif "\n" in (text := _scalar(item)):  # its own headings and tables must begin their lines
            lines += [f"{indent}- {label}", "", text, ""]
        else:
            lines.append(f"{indent}- {label} {text}" if label else f"{indent}- {text}")
    return "\n".join(lines)


def _members(value: dict[str, Any] | list[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        return ((f"{name}:", item) for name, item in value.items())
    return (("", item) for item in value)


def _scalar(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _values(value: Any) -> Iterator[str]:
    stack = [value]
    while stack:
        if isinstance(item := stack.pop(), dict | list):
            stack += item.values() if isinstance(item, dict) else item
        elif item is not None and not isinstance(item, bool):
            yield _scalar(item).removesuffix(".0")
