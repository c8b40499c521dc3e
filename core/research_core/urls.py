"""One spelling for each URL, and the addresses that a task may read.

ada-url parses the addresses. The runner excludes sources by these rules, and `retract` finds reports by them.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urlsplit

from ada_url import URL

from research_core.domains import names_in

MAX_URL_LENGTH = 2000

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE_OR_UNSAFE = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?-]")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|\[[0-9a-f:]+\]")
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|igshid|_hs\w+)=")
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
    """Which addresses may be read. A domain covers its subdomains, and exclusion wins."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    exclude_urls: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in ("include", "exclude"):
            domains = (_domain(name) for typed in getattr(self, field) for name in names_in(typed))
            object.__setattr__(self, field, tuple(dict.fromkeys(domains)))

    def allows(self, url: str) -> bool:
        host = host_of(url)
        if host is None or self.excludes(url):
            return False
        return not self.include or _covers(self.include, host)

    def excludes(self, address: str) -> bool:
        is_on_a_site = bool(self.exclude) and _covers(self.exclude, host_of(address) or "")
        return is_on_a_site or self.excludes_url(address)

    def excludes_url(self, address: str) -> bool:
        """Many wikis tell their pages apart by the fragment, so it counts where both sides have one."""
        if not self._excluded_pages:
            return False
        page, fragment = page_key(address)
        return any(
            page == excluded and (fragment == its_fragment or not fragment or not its_fragment)
            for excluded, its_fragment in self._excluded_pages
        )

    @cached_property
    def _excluded_pages(self) -> set[tuple[str, str]]:
        return {page_key(address) for typed in self.exclude_urls for address in _addresses_meant(typed)}


def _domain(name: str) -> str:
    # What cannot be read is kept and matches nothing: dropping it could empty `include` and allow all.
    return ("/" not in name and (host_of(f"http://{name}") or host_of(f"http://[{name}]"))) or name


def _covers(domains: Sequence[str], host: str) -> bool:
    """Whoever types www.example.com means example.com too."""
    return any(domain in (host, f"www.{host}") or host.endswith(f".{domain}") for domain in domains)


def page_key(address: str) -> tuple[str, str]:
    """A key that is the same for the addresses that people take for one page, and a URL's fragment."""
    if (url := canonical(address)) is None:
        return unicodedata.normalize("NFC", unquote(address)), ""
    parts, fragment = urlsplit(url), unquote(address.partition("#")[2])
    query = sorted(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    page = f"{parts.netloc.removeprefix('www.')}{parts.path.rstrip('/')}?{'&'.join(query)}"
    return page, fragment


def _addresses_meant(typed: str) -> list[str]:
    """The readings of a typed URL, which may lack its scheme, or end in its sentence's full stop."""
    text = typed.strip().strip("<>\"'“”")
    scheme = "" if re.match(r"[a-zA-Z]+://|file:", text) else "https://"
    return [scheme + text, scheme + text.rstrip(".,;")]
