"""What a page says about itself outside its text: title, meta elements, JSON-LD, scripts and widgets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from research_runner.tools.extract.html.elements import Attributes, Element, Part

_MOST_KEPT = 500
_SCRIPT_START = 4000
_LONGEST_JSON = 1_000_000
# What frameworks such as Next.js call a page's body in the data that they send with it.
_BODY_KEYS = {"articleBody", "body", "bodyHtml", "body_html", "content", "contentHtml", "html"}


@dataclass
class Metadata:
    title: str = ""
    base: str = ""
    meta: dict[str, str] = field(default_factory=dict)
    """The first content under each name or property, whose name is in lower case."""
    refresh: str = ""
    refresh_is_fallback: bool = False
    """The refresh is inside `noscript`."""
    things: list[dict[str, Any]] = field(default_factory=list)
    """The JSON-LD objects that describe the page, without the comments and teasers nested in them."""
    types: set[str] = field(default_factory=set)
    """The schema.org types of `things` and of the microdata."""
    dated: list[tuple[str, str, Element]] = field(default_factory=list)
    """Each microdata date's property, value and place."""
    passwords: set[Part] = field(default_factory=set)
    """The parts of the page that have a field for a password."""
    embedded: str = ""
    """The longest text or HTML that is carried as data, for a script or a frame to show."""
    scripts: list[str] = field(default_factory=list)
    """The beginning of each inline script."""
    widgets: list[str] = field(default_factory=list)
    """The addresses and names of scripts, frames, forms, their fields and captchas."""

    def note(self, element: Element, attributes: Attributes) -> None:
        tag, get = element.tag, attributes.get
        if (name := get("itemprop", "")).startswith("date") and len(self.dated) < _MOST_KEPT:
            self.dated.append((name, get("content") or get("datetime") or "", element))
        elif tag == "meta" and get("http-equiv", "").lower() == "refresh":
            if not self.refresh:
                self.refresh, self.refresh_is_fallback = get("content", ""), element.in_noscript
        elif tag == "meta" and len(self.meta) < _MOST_KEPT:
            self.meta.setdefault((get("property") or get("name", "")).lower(), get("content", ""))
        elif tag == "input" and get("type") == "password":
            self.passwords.add(next((it.part for it in islice(element.lineage(), 10) if it.part), ""))
        elif tag == "iframe":
            self.embedded = max(self.embedded, get("srcdoc", ""), key=len)
        elif tag == "base":
            self.base = self.base or get("href", "")
        elif tag == "body" and (script := get("onload")):
            self.scripts.append(script[:_SCRIPT_START])
        if kind := get("itemtype"):
            element.item_type = kind.rpartition("/")[2]
            self.types.add(element.item_type)
        is_widget = tag in ("script", "iframe", "form", "input") or "data-sitekey" in attributes
        if (is_widget or re.search("captcha|challenge", element.names)) and len(self.widgets) < _MOST_KEPT:
            names = (get(name, "")[:200] for name in ("type", "id", "class", "src", "action"))
            self.widgets.append(" ".join((tag, *names)))

    def note_script(self, kind: str, text: str) -> None:
        if "json" not in kind:
            if len(self.scripts) < _MOST_KEPT:
                self.scripts.append(text[:_SCRIPT_START])
            return
        text = text[:_LONGEST_JSON].strip().removeprefix("//").removeprefix("<![CDATA[")
        try:
            value, _ = json.JSONDecoder(object_hook=self._note_body, strict=False).raw_decode(text.lstrip())
            things = list(islice(_things(value), _MOST_KEPT)) if "ld+json" in kind else []
        except (ValueError, RecursionError):
            return
        self.things += things
        self.types.update(kind for thing in things for kind in types_of(thing))

    def _note_body(self, data: dict[str, Any]) -> dict[str, Any]:
        for key, value in data.items():
            if key in _BODY_KEYS and isinstance(value, str):
                self.embedded = max(self.embedded, value, key=len)
        return data


def types_of(thing: dict[str, Any]) -> list[str]:
    kinds = thing.get("@type")
    return [kind for kind in (kinds if isinstance(kinds, list) else [kinds]) if isinstance(kind, str)]


def _things(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _things(item)
    elif isinstance(value, dict):
        yield value
        yield from _things(value.get("@graph"))
        yield from _things(value.get("mainEntity"))
