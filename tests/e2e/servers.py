"""The stand-in model, web and wiki that the cluster's runners call, and the count of those calls."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.support.mcp_server import StandInWiki
from tests.support.model import Call, StandInModel
from tests.support.web import StandInWeb

# Only ever waited out when something is wrong.
PATIENCE = 300


class Pause:
    """Holds one model call, the first that is shown a page, so that a fault lands mid-run."""

    def __init__(self) -> None:
        self._reached, self._released = threading.Event(), threading.Event()

    def __call__(self, call: Call) -> None:
        if call.made("fetch_url") and not self._reached.is_set():
            self._reached.set()
            self._released.wait()

    def wait(self) -> None:
        assert self._reached.wait(PATIENCE), "no runner read a page"

    def release(self) -> None:
        self._released.set()


@dataclass(frozen=True)
class Servers:
    host: str
    model: StandInModel
    web: StandInWeb
    wiki: StandInWiki

    def profile(self, **fields: Any) -> dict[str, Any]:
        return {
            "model": {"baseURL": self.model.url, "name": "stand-in", "timeout": "30m"},
            "search": {"provider": "searxng", "url": self.web.url},
            "fetch": {"allowPrivate": [f"{self.host}/32"]},
            **fields,
        }

    def calls(self) -> Counter[str]:
        """Model calls by kind, searches, and fetches by page. Each new pod may read robots.txt."""
        pages = [f"fetch {path}" for path in self.web.targets("page")]
        return Counter([*self.model.kinds(), *("search" for _ in self.web.targets("search")), *pages])

    def forget(self) -> None:
        self.model.calls.clear()
        self.web.calls.clear()
        self.wiki.calls.clear()

    @contextmanager
    def paused(self) -> Iterator[Pause]:
        self.model.before = pause = Pause()
        try:
            yield pause
        finally:
            self.model.before = None
            pause.release()
