"""One spelling for each URL, and the domains that a task may read."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ada_url import URL

MAX_URL_LENGTH = 2000

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE_OR_UNSAFE = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?-]")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|\[[0-9a-f:]+\]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def canonical(url: str, base: str | None = None) -> str | None:
    """The fetchable spelling that all spellings of a page share, or None if there is none.

    URLs are read as browsers read them, so `0x7f.1` is `127.0.0.1`. `base` resolves a relative one.
    """
    if _CONTROL.search(url):
        return None
    try:
        parsed = URL(url.strip(), base)
        # Reparsing matters: without its dot, a name may turn out to be an address.
        if parsed.hostname.endswith("."):
            parsed.hostname = parsed.hostname[:-1]
    except ValueError:
        return None
    if parsed.protocol not in ("http:", "https:") or parsed.username or parsed.password:
        return None
    if not _HOST.fullmatch(parsed.hostname) or parsed.port == "0":
        return None
    target = _ESCAPE_OR_UNSAFE.sub(_normal_escape, parsed.pathname + parsed.search)
    result = f"{parsed.protocol}//{parsed.host}{target}"
    return result if len(result) <= MAX_URL_LENGTH else None


def _normal_escape(match: re.Match[str]) -> str:
    found = match.group()
    character = chr(int(found[1:], 16)) if len(found) == 3 else found
    return character if character in _UNRESERVED else f"%{ord(character):02X}"


def host_of(url: str) -> str | None:
    """A usable URL's host in ASCII, without port or brackets."""
    usable = canonical(url)
    return urlsplit(usable).hostname if usable else None


@dataclass(frozen=True)
class DomainRules:
    """Which hosts may be read. A domain covers its subdomains, and exclusion wins."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in ("include", "exclude"):
            domains = (_domain(typed) for typed in getattr(self, field) if typed.strip())
            object.__setattr__(self, field, tuple(dict.fromkeys(domains)))

    def excludes_url(self, url: str) -> bool:
        return False

    def allows(self, url: str) -> bool:
        host = host_of(url)
        if host is None or _covers(self.exclude, host):
            return False
        return not self.include or _covers(self.include, host)


def _domain(typed: str) -> str:
    name = re.sub(r"^([a-z*]+:)?//", "", typed.strip(), flags=re.IGNORECASE).lstrip("*.")
    # What cannot be read is kept and matches nothing: dropping it could empty `include` and allow all.
    return host_of(f"http://{name}") or host_of(f"http://[{name}]") or typed


def _covers(domains: Sequence[str], host: str) -> bool:
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)
