"""How long a process has waited for Postgres, so that a time budget can leave it out."""

import contextlib
import time
from collections.abc import Iterator

_USUAL_SECONDS = 1.0


class Downtime:
    """An operation that takes longer than is usual counts whole. Those that overlap count once."""

    def __init__(self) -> None:
        self._began: list[float] = []
        self._total = 0.0
        self._counted_until = 0.0

    def seconds(self) -> float:
        return self._total + self._uncounted(time.monotonic())

    @contextlib.contextmanager
    def operation(self) -> Iterator[None]:
        self._began.append(began := time.monotonic())
        try:
            yield
        finally:
            if waited := self._uncounted(now := time.monotonic()):
                self._total, self._counted_until = self._total + waited, now
            self._began.remove(began)

    def _uncounted(self, now: float) -> float:
        oldest = min(self._began, default=now)
        return now - max(oldest, self._counted_until) if now - oldest > _USUAL_SECONDS else 0
