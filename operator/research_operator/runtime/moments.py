"""Moments that this process saw itself."""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta


@dataclass(frozen=True)
class Moment:
    """Its age is kept on the monotonic clock, so it holds even if API servers disagree about the time."""

    _monotonic: float = field(default_factory=time.monotonic)

    def on(self, now: datetime) -> datetime:
        """When it was, on the clock that shows `now`."""
        return now - timedelta(seconds=time.monotonic() - self._monotonic)
