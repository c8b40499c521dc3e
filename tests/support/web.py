"""A small web on loopback: pages about PostgreSQL, and SearXNG's and Tavily's APIs over them."""

import html
import json
import re
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from tests.support.serving import Answer, Content, StandInServer

# Path: title, then paragraphs.
CORPUS = {
    "/idle-session-timeout": (
        "The idle_session_timeout setting",
        "PostgreSQL ends idle sessions with the idle_session_timeout setting, which was added in version 14.",
        "The default value is 0, which disables the timeout. A value without units is taken as milliseconds.",
        "The timeout applies only to a session that waits for a query outside a transaction.",
    ),
    "/idle-in-transaction": (
        "Sessions that are idle in a transaction",
        "The idle_in_transaction_session_timeout setting was added in PostgreSQL 9.6.",
        "It ends a session that stays idle inside an open transaction, and reports the error code 25P03.",
        "An open transaction holds its locks and stops vacuum from removing dead rows, so tables bloat.",
    ),
    "/statement-timeout": (
        "Limiting queries with statement_timeout",
        "The statement_timeout setting makes PostgreSQL cancel any statement that runs for too long.",
        "A cancelled statement reports the error code 57014, and the session stays connected.",
        "Setting it in postgresql.conf is not recommended, because that affects every session.",
    ),
    "/transaction-timeout": (
        "The transaction_timeout setting",
        "PostgreSQL 17 added transaction_timeout, which ends a session whose transaction lasts too long.",
        "The limit covers both explicit transactions and the implicit transaction of a single statement.",
        "Prepared transactions are not subject to this timeout.",
    ),
    "/lock-timeout": (
        "Waiting for locks with lock_timeout",
        "Since PostgreSQL 9.3, the lock_timeout setting aborts a statement that waits too long for a lock.",
        "The limit applies separately to each attempt to take a lock, and the error code is 55P03.",
        "The server checks for a deadlock after deadlock_timeout, which is 1 second by default.",
    ),
    "/tcp-keepalives": (
        "Finding dead clients with TCP keepalives",
        "PostgreSQL can use TCP keepalives to close the connections of clients that have disappeared.",
        "On Linux the first probe is sent after 7200 seconds of silence by default.",
        "Linux then sends up to 9 probes, 75 seconds apart, before it drops the connection.",
    ),
    "/pgbouncer": (
        "Idle connections and PgBouncer",
        "PgBouncer is a connection pooler for PostgreSQL that listens on port 6432 by default.",
        "It closes a server connection that is idle for server_idle_timeout, 600 seconds by default.",
        "A timeout on the server is a risk to a pooler, which may not expect its connections to be closed.",
    ),
    "/terminate-backend": (
        "Ending sessions by hand",
        "The pg_stat_activity view shows the state of each PostgreSQL session, such as active or idle.",
        "The function pg_terminate_backend ends a session, while pg_cancel_backend only cancels its query.",
        "Each idle session takes one of the slots of max_connections, which is typically 100 by default.",
    ),
}


@dataclass(frozen=True)
class Call:
    kind: Literal["search", "page", "robots"]
    target: str  # the query, or the path
    headers: Message  # names are case-insensitive
    parameters: Mapping[str, Any] = field(default_factory=dict)  # of a search


@dataclass(frozen=True)
class _Reply:
    body: Content
    content_type: str | None = "application/json"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


class StandInWeb(StandInServer):
    """A page added at /search replaces the search APIs, which is how tests stage their failures."""

    def __init__(self, host: str = "127.0.0.1", *, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(host, port=port, tls=tls)
        self.calls: list[Call] = []
        self.before: Callable[[Call], object] | None = None
        self.searches: dict[str, list[dict[str, Any]]] = {}
        """Results for exact queries, in place of the ranking's."""
        self.has_limiter = False
        """SearXNG's `server.limiter`."""
        self.engines: dict[str, str | None] = {"brave": None, "duckduckgo": None}
        """SearXNG's engines, each with why it does not respond, or None if it does."""
        self._pages: dict[str, _Reply] = {}
        self._index: dict[str, tuple[str, str]] = {}
        for path, (title, *paragraphs) in CORPUS.items():
            self.add_page(path, _article(path, title, paragraphs))

    def add_page(
        self,
        path: str,
        body: Content,
        *,
        content_type: str | None = "text/html; charset=utf-8",
        status: int = 200,
        headers: Mapping[str, str] | None = None,
        searchable: bool = True,
    ) -> str:
        """Serve `body` at `path`, and return its URL. A page that is replaced keeps its rank in ties."""
        self._pages[path] = _Reply(body, content_type, status, headers or {})
        if searchable and not callable(body) and path not in ("/robots.txt", "/search"):
            source = body[:100_000] if isinstance(body, str) else body[:100_000].decode(errors="ignore")
            title = re.search("<title>([^<]*)", source)
            text = re.sub("<title>[^<]*|<nav>.*?</nav>|<[^<>]*>", " ", source)
            self._index[path] = (title[1] if title else path, " ".join(html.unescape(text).split()))
        else:
            self._index.pop(path, None)
        return self.url + path

    def page(self, path: str) -> Content:
        return self._pages[path].body

    def targets(self, kind: str) -> list[str]:
        return [call.target for call in list(self.calls) if call.kind == kind]

    def remove_page(self, path: str) -> None:
        del self._pages[path]
        self._index.pop(path, None)

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> Answer:
        reply = self._answer(method, target, headers, body)
        typed = {"Content-Type": reply.content_type} if reply.content_type else {}
        return reply.status, {**typed, **reply.headers}, reply.body

    def _answer(self, method: str, target: str, headers: Message, body: bytes) -> _Reply:
        parts = urlsplit(target)
        if parts.path == "/search":
            parameters = json.loads(body) if method == "POST" else dict(parse_qsl(parts.query))
            call = Call(
                "search", parameters.get("query" if method == "POST" else "q", ""), headers, parameters
            )
        else:
            call = Call("robots" if parts.path == "/robots.txt" else "page", target, headers)
        self.calls.append(call)
        if self.before:
            self.before(call)
        if page := self._pages.get(target) or self._pages.get(parts.path):
            asked, own = (
                ("If-None-Match", "ETag")
                if "If-None-Match" in headers
                else ("If-Modified-Since", "Last-Modified")
            )
            is_current = asked in headers and headers[asked] == page.headers.get(own)
            return _Reply("", None, 304) if is_current else page
        if call.kind == "search":
            return self._tavily(call) if method == "POST" else self._searxng(call)
        return _Reply("Not found", "text/plain", 404)

    def _searxng(self, call: Call) -> _Reply:
        if self.has_limiter:
            return _Reply("Too Many Requests", "text/html; charset=utf-8", 429)
        if call.parameters.get("format") != "json":
            return _Reply("Forbidden", "text/html", 403)
        working = [name for name, why in self.engines.items() if not why]
        failed = [[name, why] for name, why in self.engines.items() if why]
        results = [{"engines": working} | result for result in self._rank(call.target) if working]
        return _Reply(json.dumps({"query": call.target, "results": results, "unresponsive_engines": failed}))

    def _tavily(self, call: Call) -> _Reply:
        if not re.fullmatch(r"Bearer \S+", call.headers.get("Authorization", "")):
            return _Reply(json.dumps({"detail": {"error": "Missing or invalid API key."}}), status=401)
        if not 0 < len(call.target) <= 400:
            return _Reply(json.dumps({"detail": {"error": "Query is missing or too long."}}), status=400)
        results = self._rank(call.target)[: call.parameters.get("max_results", 5)]
        return _Reply(json.dumps({"query": call.target, "results": results}))

    def _rank(self, query: str) -> list[dict[str, Any]]:
        """By words shared with the query, those of the title counting twice; ties in the order added."""
        if query in self.searches:
            return self.searches[query]
        wanted = _words(query)
        results: list[dict[str, Any]] = []
        for path, (title, text) in list(self._index.items()):
            if score := len(wanted & _words(title)) + len(wanted & _words(f"{title} {text}")):
                results.append(
                    {"url": self.url + path, "title": title, "content": text[:200], "score": score}
                )
        return sorted(results, key=lambda result: -result["score"])


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}


def _article(path: str, title: str, paragraphs: list[str]) -> str:
    menu = " ".join(f'<a href="{other}">{page[0]}</a>' for other, page in CORPUS.items() if other != path)
    content = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title></head>'
        f"<body><nav>{menu}</nav><article><h1>{title}</h1>{content}</article></body></html>"
    )
