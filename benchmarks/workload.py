"""The pages, and the instant stand-in model, that both sides use."""

import re
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hack.demo import manual
from tests.support.model import Call, Reply, StandInModel
from tests.support.web import StandInWeb

BASELINE = Path(__file__).with_name("baseline.py")
PAGE_CHARACTERS = 8000
DATABASE_SIZE = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"


def manual_pages(count: int) -> list[bytes]:
    """Pages of the PostgreSQL manual, each cut at the paragraph that brings it to 8,000 characters."""

    def cut(html: str) -> str | None:
        length = 0
        for piece in re.finditer(r"(?s).*?</p>", html[: html.rfind("</p>") + 4]):
            length += len(" ".join(re.sub("<[^>]*>", "", piece[0]).split()))
            if length >= PAGE_CHARACTERS:
                return html[: piece.end()] if length < 1.1 * PAGE_CHARACTERS else None
        return None

    files = sorted(manual.FOLDER.glob("*.html"))
    pages = list(islice(filter(None, (cut(file.read_text()) for file in files)), count))
    assert len(pages) == count, f"the manual has only {len(pages)} long pages"
    return [page.encode() for page in pages]


class Workload:
    """The model searches `searches` times, then fetches `pages` pages, one a turn, then writes."""

    def __init__(self, model: StandInModel, web: StandInWeb, pages: Sequence[bytes]) -> None:
        self.model, self.web = model, web
        self.urls = [f"{web.url}/p/{n}" for n in range(len(pages))]
        self.prompt = f"How does PostgreSQL handle sessions, locks and timeouts? Start at {self.urls[0]}"
        for n, page in enumerate(pages):
            # The runner fetches only what it has seen, so each page links to the next.
            linked = re.sub(rb"(?i)<body[^>]*>", rb'\g<0><a href="/p/%d">Next</a>' % (n + 1), page, count=1)
            web.add_page(f"/p/{n}", linked, content_type="text/html; charset=utf-8", searchable=False)
        model.before = self._answer
        self.set(searches=0, pages=0)

    def set(self, *, searches: int, pages: int) -> None:
        self.searches, self.pages = searches, pages
        self.turn_times: list[float] = []

    def profile(self, host: str) -> dict[str, Any]:
        return {
            "model": {"baseURL": self.model.url, "name": "stand-in"},
            "search": {"provider": "searxng", "url": self.web.url},
            "fetch": {"allowPrivate": [f"{host}/32"]},
            "defaults": {"budget": {"steps": 1000, "tokens": 10**8}},
        }

    def baseline_env(self, database_url: str, thread: str) -> dict[str, str]:
        urls = {"DATABASE_URL": database_url, "MODEL_URL": self.model.url, "SEARCH_URL": self.web.url}
        return urls | {"THREAD": thread, "PROMPT": self.prompt}

    def _answer(self, call: Call) -> Reply | None:
        self.model.calls.clear()  # the baseline's requests add up to hundreds of megabytes
        if call.kind != "research":
            return None
        self.turn_times.append(time.perf_counter())
        fetched, searched = call.made("fetch_url"), len(call.made("web_search"))
        if not fetched and searched < self.searches:
            return _call(f"s{searched}", "web_search", query=f"sessions timeout {searched}")
        done = self.urls.index(fetched[-1]["url"]) + 1 if fetched else 0
        if done < self.pages:
            return _call(f"f{done}", "fetch_url", url=self.urls[done])
        if any(tool["function"]["name"] == "write_report" for tool in call.body["tools"]):
            return _call("w", "write_report")
        return Reply.message(
            "\n\n".join(m["content"][:400] for m in call.body["messages"] if m["role"] == "tool")
        )


def _call(call_id: str, name: str, **arguments: str) -> Reply:
    reply = Reply.calls((name, arguments))
    reply.body["choices"][0]["message"]["tool_calls"][0]["id"] = call_id
    return reply
