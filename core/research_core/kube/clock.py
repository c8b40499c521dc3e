"""The API server's clock, which stamps every object, and so is the one that decisions go by.

Each answer's Date header bounds how far this machine's clock is from the server's. The offset moves only
as far as those bounds demand, so it stays zero while the two agree.
"""

import contextlib
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


class ServerClock:
    def __init__(self) -> None:
        self._offset = 0.0

    def now(self) -> datetime:
        return datetime.fromtimestamp(time.time() + self._offset, UTC)

    def observe(self, date: str | None, *, sent: float) -> None:
        """Call as an answer arrives. `sent` is `time.time()` from before the request."""
        with contextlib.suppress(ValueError):
            second = parsedate_to_datetime(date or "").timestamp()
            self._offset = min(max(self._offset, second - time.time()), second + 1 - sent)
