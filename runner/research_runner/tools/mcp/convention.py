"""The convention of research tools: `search` gives ids, titles and URLs, and `fetch` a page for an id."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from mcp.types import CallToolResult

from research_runner.journal.entries import Hit
from research_runner.tools.mcp import addresses
from research_runner.tools.mcp.content import data_in, readable
from research_runner.tools.untrusted import line, masked

ARGUMENTS = {"search": "query", "fetch": "id"}

_MOST_HITS, _LONGEST_ID = 10, 2000
_PAGE_FIELDS = ("id", "title", "text", "url", "metadata")
_SNIPPETS = ("snippet", "text", "excerpt", "summary", "description", "content")
# Best first: a wiki's page is as old as its last change.
_DATE_NAMES = [
    re.compile(rf"(?:last|date)?(?:{word})(?:at|on|date|time|datetime)?")
    for word in ("published|publication|publish", "updated|modified|edited", "date", "created")
]


@dataclass(frozen=True)
class Page:
    text: str
    title: str = ""
    url: str | None = None
    published: date | None = None


def hits_in(result: CallToolResult, server: str, key: str) -> list[Hit] | None:
    """The hits in a search's result, or None unless it is a list of things that `fetch` can open.

    `key` is the name of the argument that `fetch` takes.
    """
    if not result.content and result.structured_content is None:
        return []
    for data in data_in(result):
        found = data.get("results") if isinstance(data, dict) else data
        if isinstance(found, list) and all(ids := [_id_of(it, key) for it in found[:_MOST_HITS]]):
            return [
                Hit(
                    id=handle,
                    url=addresses.on_the_web(item.get("url"))
                    or addresses.of_call(server, "fetch", {key: handle}),
                    title=line(_first(item, "title", "name") or handle, 200),
                    snippet=line(_first(item, *_SNIPPETS), 500),
                    published=_date_of(item),
                )
                for handle, item in zip(ids, found, strict=False)
            ]
    return None


def page_in(result: CallToolResult) -> Page | None:
    for data in data_in(result):
        if isinstance(data, dict) and isinstance(text := data.get("text"), str):
            # What a server adds to the convention, such as a ticket's comments, is part of the page too.
            rest = readable({name: it for name, it in data.items() if it and name not in _PAGE_FIELDS})
            text = f"{text}\n\n{rest}" if rest else text
            return Page(text, _first(data, "title"), addresses.on_the_web(data.get("url")), _date_of(data))
    return None


def _id_of(item: Any, key: str) -> str:
    """The id for `fetch`, or nothing if it cannot be shown to the model and sent back unchanged."""
    if not isinstance(item, dict):
        return ""
    found = item.get(key, item.get("id") if key.lower().endswith("id") else None)
    text = str(found) if type(found) in (str, int) else ""
    return text if len(text) <= _LONGEST_ID and "\n" not in text and masked(text) == text else ""


def _first(item: dict[str, Any], *names: str) -> str:
    return next((item[name] for name in names if isinstance(item.get(name), str) and item[name].strip()), "")


def _date_of(item: dict[str, Any]) -> date | None:
    fields = item | (item["metadata"] if isinstance(item.get("metadata"), dict) else {})
    named = [(re.sub(r"[\W_]", "", name[:40].lower()), value) for name, value in fields.items()]
    dates = (_date(value) for pattern in _DATE_NAMES for name, value in named if pattern.fullmatch(name))
    return next(filter(None, dates), None)


def _date(value: Any) -> date | None:
    """From ISO 8601, an e-mail's date, or seconds or milliseconds since 1970."""
    text = str(value).strip()[:100] if isinstance(value, str | int | float) else ""
    with suppress(ValueError, OverflowError):
        if since := re.fullmatch(r"(\d{10})(?:\d{3}|\.\d+)?", text):
            return datetime.fromtimestamp(int(since[1]), UTC).date()
        if day := re.match(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", text):
            found = date(*map(int, day.groups()))
            return found if found > date(1970, 1, 1) or 1 < found.year < 1970 else None  # not a zero value
        return parsedate_to_datetime(text).date()
    return None
