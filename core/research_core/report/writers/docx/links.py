"""The addresses that one part of the document links to."""

import re
from urllib.parse import quote

from research_core.report.paper.spans import legal
from research_core.report.quoting import is_web_url
from research_core.urls import canonical

_LONGEST = 2079  # Word's limit
_STRAY_PERCENT = re.compile(r"%(?![\da-fA-F]{2})", re.ASCII)


class Links:
    def __init__(self) -> None:
        self.ids: dict[str, str] = {}
        """The id of each target's relationship."""
        self._seen: dict[str, str | None] = {}

    def id_of(self, url: str) -> str | None:
        """None if it cannot be a link."""
        if url not in self._seen:
            target = _target(legal(url))
            self._seen[url] = target and self.ids.setdefault(target, f"rIdLink{len(self.ids) + 1}")
        return self._seen[url]


def _target(url: str) -> str | None:
    """The address as a strict URI. One malformed target makes the whole file unreadable."""
    if not is_web_url(url) or (page := canonical(url)) is None:
        return None
    fragment = quote(_STRAY_PERCENT.sub("%25", url.partition("#")[2]), safe="%/?:@!$&'()*+,;=")
    target = f"{page}#{fragment}" if fragment else page
    return target if len(target) <= _LONGEST else None
