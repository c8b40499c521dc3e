"""What is being retracted, read from what the user pasted."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from research_core.api.evidence import Source
from research_core.document import FILE_SCHEME, is_file
from research_core.domains import names_in
from research_core.text import clean, one_line
from research_core.typed import JOINERS, normalized, trimmed, visible
from research_core.urls import MAX_URL_LENGTH, DomainRules, canonical, host_of

_PAIRS = ("<>", '""', "''", "``", "()", "[]", "“”", "‘’", "«»")
_PUNCTUATION = ".,;。"
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\((\S+)\)")
_SCHEME = re.compile(r"([a-z][a-z0-9+-]*)://", re.IGNORECASE)
_SEVERAL = re.compile(r"[\s,;][<\"']?(?:https?|mcp)://|^[\w-]+(?:\.[\w-]+)+[\s,;]+[\w-]+(?:\.[\w-]+)+$", re.I)
_SITE = r"(?:[^\s/\\.:?#]+(?:\.[^\s/\\.:?#]+)+\.?|localhost)(?::\d+)?"
_ON_A_SITE = re.compile(rf"{_SITE}[/?#].", re.IGNORECASE)
_ONLY_A_SITE = re.compile(rf"site:\S+|\*?\.[\w.-]+|{_SITE}/?", re.IGNORECASE)
# No domain ends in one of these. Some do in .md or .py, so such a name stands for a domain or a file.
_FILE_ENDING = re.compile(r"\.(?:pdf|(?:doc|dot|xls|xlt|ppt|pot|pps)[xm]?|[ct]sv|html?|json|xml|txt)$", re.I)
_WHAT_TO_GIVE = "Give one URL, domain, file name or mcp:// address"


class UnreadableTarget(ValueError):
    """What was typed names no source. The message says why."""


@dataclass(frozen=True)
class Target:
    kind: Literal["page", "domain", "file", "server"]
    value: str

    def covers(self, source: Source) -> bool:
        if is_file(source.url):
            return self.kind in ("file", "domain") and _folded(self.value) in _names_of(source)
        if self.kind == "server":
            return source.url.startswith(f"mcp://{self.value}/")
        return self.kind != "file" and self._rules.excludes(source.url)

    @cached_property
    def _rules(self) -> DomainRules:
        if self.kind == "domain":
            return DomainRules(exclude=[self.value])
        return DomainRules(exclude_urls=[self.value])

    @property
    def whole_site(self) -> str | None:
        """For a home page, the domain that may have been meant."""
        if self.kind != "page" or (url := canonical(self.value.rstrip(_PUNCTUATION))) is None:
            return None
        parts = urlsplit(url)
        is_home_page = parts.path == "/" and not parts.query
        return (parts.hostname or "").removeprefix("www.") if is_home_page else None

    def __str__(self) -> str:
        match self.kind:
            case "domain":
                return f"the domain {self.value} and its subdomains, or a file of that name"
            case "server":
                return f"every address under mcp://{self.value}/"
        return f"the {'home page' if self.whole_site else self.kind} {self.value}"


def read(typed: str) -> Target:
    """With a scheme or a path it is one page, as in excludeUrls. A bare name is a domain or a file."""
    if len(typed) > 2 * MAX_URL_LENGTH:
        raise UnreadableTarget(f"That is too long for an address. {_WHAT_TO_GIVE}.")
    text = _unwrapped(typed)
    if not (bare := text.rstrip(_PUNCTUATION)):
        raise UnreadableTarget(f"{_WHAT_TO_GIVE}.")
    if _SEVERAL.search(bare) and not re.search(r"=https?://", bare):  # a query may hold a list of URLs
        raise UnreadableTarget(f"That looks like several sources. {_WHAT_TO_GIVE} at a time.")
    if bare.lower().startswith(FILE_SCHEME):
        return _file(_name_in(bare))
    if scheme := _SCHEME.match(text):
        return _mcp(bare) if scheme[1].lower() == "mcp" else _page(text)
    if re.match(r"https?[:/]|//", text, re.IGNORECASE):  # a scheme that lost a character to the clipboard
        return _page("https://" + re.sub(r"^(?i:https?)?[:/]+", "", text))
    if _ON_A_SITE.match(bare):
        return _page(f"https://{text}")
    if _ONLY_A_SITE.fullmatch(bare) and not _FILE_ENDING.search(bare):
        return _domain(bare)
    return _file(bare)


def _unwrapped(typed: str) -> str:
    """Without what came along from a sentence or a chat. A final full stop may be the URL's, and stays."""
    text = trimmed(visible(clean(typed), keep=JOINERS))
    while True:
        bare = text.rstrip(_PUNCTUATION)
        if link := _MARKDOWN_LINK.fullmatch(bare):
            text = link[1]
        elif bare[:1] + bare[-1:] in _PAIRS:
            text = trimmed(bare[1:-1])
        else:
            return text.strip('<>"“”')


def _page(url: str) -> Target:
    # The URL is not quoted back, since it may hold a password.
    if canonical(url) is None and canonical(url := url.rstrip(_PUNCTUATION)) is None:
        raise UnreadableTarget(
            "No report can cite that URL. It must be http or https with a valid host and no user or password."
        )
    return Target("page", url)


def _mcp(address: str) -> Target:
    server, _, rest = address[len("mcp://") :].partition("/")
    if not server:
        raise UnreadableTarget("Give the server's name too, as in mcp://wiki.")
    return Target("page", f"mcp://{server.lower()}/{rest}") if rest else Target("server", server.lower())


def _domain(text: str) -> Target:
    names = names_in(text)
    if len(names) != 1 or "/" in text.rstrip("/") or host_of(f"http://{names[0]}") is None:
        raise UnreadableTarget(
            f"That is no domain. Give one in full, such as example.org, or {FILE_SCHEME}NAME for a file."
        )
    return Target("domain", names[0])


def _file(path: str) -> Target:
    if not (name := PureWindowsPath(path).name):  # which splits at either kind of slash
        raise UnreadableTarget(f"{_WHAT_TO_GIVE}.")
    return Target("file", one_line(name, MAX_URL_LENGTH))


def _name_in(address: str) -> str:
    """A file's name, without the `#2` that a second file of that name has in its address."""
    return unquote(re.sub(r"#\d+$", "", address[len(FILE_SCHEME) :]))


def _names_of(file: Source) -> set[str]:
    return {_folded(_name_in(file.url)), _folded(file.title)}


def _folded(name: str) -> str:
    return " ".join(normalized("NFKC", name).casefold().split())
