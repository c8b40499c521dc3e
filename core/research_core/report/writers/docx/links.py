"""The addresses that one part of the document links to."""

import re
from urllib.parse import quote, urlsplit, urlunsplit

from research_core.report.paper.spans import legal
from research_core.report.quoting import is_web_url

_LONGEST = 2079  # Word's limit
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:.]+\]", re.ASCII)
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
    if not is_web_url(url):
        return None
    try:
        parts = urlsplit(url)
        name, port = parts.hostname or "", parts.port
        host = f"[{name}]" if ":" in name else ".".join(map(_ascii_label, name.split(".")))
    except ValueError:
        return None
    user = _escaped(parts.netloc.rpartition("@")[0]).replace("@", "%40")
    authority = f"{user}{'@' * bool(user)}{host}{'' if port is None else f':{port}'}"
    target = urlunsplit((parts.scheme, authority, *map(_escaped, parts[2:])))
    return target if _HOST.fullmatch(host) and len(target) <= _LONGEST else None


def _ascii_label(label: str) -> str:
    # Python's "idna" codec follows the old standard, which turns straße.de into another's strasse.de.
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()


def _escaped(text: str) -> str:
    return quote(_STRAY_PERCENT.sub("%25", text), safe="%/?:@!$&'()*+,;=")
