"""The address under which a server's answer is saved and cited."""

import re
from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import quote

from research_runner.tools.untrusted import masked
from research_runner.tools.urls import MAX_URL_LENGTH, canonical

_LONGEST = 200
_UNSAFE = re.compile(r"[^\w.~:/@,-]")  # letters of any script stay, so that a reader can read them


def of_call(server: str, tool: str, arguments: Mapping[str, str]) -> str:
    """Different calls have different addresses, however long their arguments."""
    query = "&".join(f"{_escaped(name)}={_escaped(value)}" for name, value in sorted(arguments.items()))
    address = f"mcp://{server}/{_escaped(tool)}{'?' if query else ''}{query}"
    if len(address) <= _LONGEST:
        return address
    start = re.sub(r"%.?$", "", address[: _LONGEST - 20])
    return f"{start}...{sha256(address.encode()).hexdigest()[:16]}"


def on_the_web(url: object) -> str | None:
    """The URL that a server gives for a page, if a report may link to it."""
    if not isinstance(url, str) or len(url) > MAX_URL_LENGTH or masked(url) != url:
        return None
    # Many wikis tell their pages apart by the fragment alone.
    page, fragment = canonical(url), quote(url.strip().partition("#")[2], safe="/?=&!:@,+%")
    return page and (f"{page}#{fragment}" if fragment else page)


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda it: "+" if it[0] == " " else quote(it[0], safe=""), masked(text))
