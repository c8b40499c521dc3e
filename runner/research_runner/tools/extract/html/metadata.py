"""What a page says about itself outside its text: title, meta elements, JSON-LD, scripts and widgets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from research_runner.tools.extract.html.elements import Attributes, Element

_MOST_KEPT = 500
_SCRIPT_START = 4000
_LONGEST_JSON = 1_000_000


@dataclass
class Metadata:
    title: str = ""
    base: str = ""
    meta: dict[str, str] = field(default_factory=dict)
    """The first content under each name or property, whose name is in lower case."""
    refresh: str = ""
    refresh_is_fallback: bool = False
    """It is only for browsers without scripts."""
    things: list[dict[str, Any]] = field(default_factory=list)
    """What the JSON-LD says the page is, without the comments and teasers nested in that."""
    types: set[str] = field(default_factory=set)
    """Their schema.org types, and those of the microdata."""
    dated: list[tuple[str, str, Element]] = field(default_factory=list)
    """Each microdata date's property, value and place."""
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
        elif tag == "base":
            self.base = self.base or get("href", "")
        elif tag == "body" and (script := get("onload")):
            self.scripts.append(script[:_SCRIPT_START])
        if kind := get("itemtype"):
            self.types.add(kind.rpartition("/")[2])
        is_widget = tag in ("script", "iframe", "form", "input") or "data-sitekey" in attributes
        if (is_widget or re.search("captcha|challenge", element.names)) and len(self.widgets) < _MOST_KEPT:
            names = (get(name, "")[:200] for name in ("type", "id", "class", "src", "action"))
            self.widgets.append(" ".join((tag, *names)))

    def note_script(self, kind: str, text: str) -> None:
        if "ld+json" not in kind:
            if len(self.scripts) < _MOST_KEPT and "json" not in kind:
                self.scripts.append(text[:_SCRIPT_START])
            return
        text = (
            text.strip().removeprefix("//").removeprefix("<![CDATA[").rstrip("/]>; \n")
            if "CDATA" in text
            else text
        )
        try:
            things = list(_things(json.loads(text[:_LONGEST_JSON], strict=False)))[:_MOST_KEPT]
        except (ValueError, RecursionError):
            return
        self.things += things
        self.types.update(kind for thing in things for kind in types_of(thing))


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
