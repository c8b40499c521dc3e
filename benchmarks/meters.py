"""What the operator and the servers around it use, and what a watch on the tasks sees."""

import contextlib
import json
import re
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Self

import httpx
import psutil

from research_core.kube.client import TASKS, Object
from tests.support.installation import Installation

_REQUESTS = re.compile(
    r'^apiserver_request_total\{.*resource="(researchtasks|pods|secrets|configmaps|events)"'
    r'.*verb="(GET|POST|PUT|PATCH|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


@dataclass(frozen=True)
class Usage:
    """Running totals. Subtract an earlier one for what was used in between."""

    seconds: float
    cpu: Counter[str]
    """Seconds, by program. `stand-ins` is this process."""
    requests: Counter[str]
    """To the API server, by verb. The Lease's are left out."""

    @classmethod
    def of(cls, site: Installation) -> Self:
        this, cpu, requests = psutil.Process(), Counter[str](), Counter[str]()
        for _, verb, count in _REQUESTS.findall(site.api.get("/metrics").text):
            requests[verb] += int(float(count))
        cpu["stand-ins"] = sum(this.cpu_times()[:2])
        for child in this.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                cpu["operator" if child.pid == site.operator.pid else child.name()] += sum(
                    child.cpu_times()[:4]
                )
        return cls(time.perf_counter(), cpu, requests)

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(self.seconds - earlier.seconds, self.cpu - earlier.cpu, self.requests - earlier.requests)


class StatusWatch:
    """A context manager that notes when each task's status changes, as a client would see it."""

    def __init__(self, site: Installation) -> None:
        self.latest: dict[str, Object] = {}
        """Each task's status, by UID."""
        self.changes = 0
        self._steps: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        self._site, self._opened, self._closed = site, threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._follow, daemon=True).start()
        assert self._opened.wait(60), "the API server refuses the watch"
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def count(self, phase: str) -> int:
        return sum(status["phase"] == phase for status in list(self.latest.values()))

    def shown_at(self, uid: str, step: int) -> float | None:
        """When the task's status first showed that step or a later one, by `time.perf_counter()`."""
        return next((at for steps, at in self._steps[uid] if steps >= step), None)

    def _follow(self) -> None:
        """An API server refuses a watch until its cache is ready, and ends one that falls behind."""
        params = {"watch": "1", "resourceVersion": "0"}
        with self._site.plane.client() as api:
            while not self._closed.wait(0.1):
                request = api.stream("GET", TASKS.path(self._site.namespace), params=params)
                with contextlib.suppress(httpx.HTTPError), request as response:
                    response.raise_for_status()
                    self._opened.set()
                    for event in map(json.loads, response.iter_lines()):
                        if event["type"] != "ERROR":
                            self._note(event["object"]["metadata"]["uid"], event["object"]["status"])

    def _note(self, uid: str, status: Object) -> None:
        if "phase" in status and status != self.latest.get(uid):
            self.changes += 1
            self._steps[uid].append((status.get("progress", {}).get("steps", 0), time.perf_counter()))
            self.latest[uid] = status
