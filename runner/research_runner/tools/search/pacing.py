"""Space out a runner's searches, so that one turn's burst does not set off the service's limit."""

import asyncio
import time

# The service times arrivals, which jitter can bring closer together than their starts.
_MARGIN = 1.1
_FIRST_INTERVAL, _LONGEST_INTERVAL = 1.0, 15.0
_LONGEST_PAUSE = 60.0


class Pacer:
    def __init__(self, interval: float = 0) -> None:
        self.interval = interval
        """Seconds from one search's start to the next."""
        self.has_succeeded = False
        self._started = self._paused_until = -float("inf")
        self._queue = asyncio.Lock()

    async def wait(self) -> float:
        """Wait for a search's turn, and return the interval in force when it came."""
        async with self._queue:
            # A refusal that comes meanwhile puts the turn off further.
            while (delay := self._delay()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(delay)
            self._started = time.monotonic()
            return self.interval

    def _delay(self) -> float:
        return max(self._started + self.interval * _MARGIN, self._paused_until) - time.monotonic()

    def refused(self, interval: float, retry_after: float) -> None:
        """Slow down after a 429 to a search that was sent at this interval."""
        # Slow down once for a whole burst of refusals, and no further if no search has ever passed.
        if interval == self.interval and (self.has_succeeded or not interval):
            self.interval = max(interval, min(max(2 * interval, _FIRST_INTERVAL), _LONGEST_INTERVAL))
        if self.has_succeeded:
            self._paused_until = time.monotonic() + min(retry_after, _LONGEST_PAUSE)
