"""Tell whether a parser's time grows faster than its input.

An input is pumped: a unit is repeated to any size between a prefix and a suffix. Times are processor
times, and are only ever compared with others of the same run.
"""

import gc
import math
import signal
import time
from dataclasses import dataclass
from functools import cache

from tests.fuzz.pieces import SERIAL

# Two sizes in characters, and the ratio of their times that is too much. The first pair is a cheap
# screen. The last is past the bounds in our patterns, below which a linear parser may look quadratic.
_ROUNDS = [(500, 4_000, 11), (8_000, 32_000, 9)]
_TRIES = 3
_PATIENCE = 500  # yardsticks, after which a run counts as a hang


@dataclass(frozen=True)
class Pump:
    unit: str
    prefix: str = ""
    suffix: str = ""
    closer: str = ""
    """Repeated after the suffix as often as the unit, which makes nested input."""

    def text(self, size):
        copies = range(size // len(self.unit + self.closer) + 1)
        units = "".join(self.unit.replace(SERIAL, f"{copy:05}") for copy in copies)
        return self.prefix + units + self.suffix + self.closer * len(copies)


class _Overdue(BaseException):
    pass


def fault_in(parse, pump, *, is_suspect=False):
    """In words; None if the time is linear. A suspect skips the screen, which a mild fault can pass."""
    for small, large, too_much in _ROUNDS[is_suspect:]:
        short = math.inf
        for _ in range(_TRIES):  # noise only ever adds time
            short = min(short, _seconds(parse, pump.text(small), _PATIENCE * _yardstick()))
            if short == math.inf:
                return f"{pump} hangs at {small} characters"
            # A time far below the yardstick is mostly noise.
            allowed = too_much * max(short, _yardstick() / 200)
            if _seconds(parse, pump.text(large), allowed) < allowed:
                return None
            if short > 10 * _yardstick():  # too long to be noise, and to try again
                break
    return f"{pump} takes {short:.3f} s at {small} characters, and over {too_much} times that at {large}"


@cache
def _yardstick():
    """What a fixed piece of work takes on this machine."""
    return _seconds(lambda _: sum(range(1_000_000)), "", 0)


def _seconds(parse, text, limit):
    """Infinite if it was stopped at `limit`; 0 sets none. A pattern's search heeds signals too."""

    def stop(*_):
        raise _Overdue

    signal.signal(signal.SIGVTALRM, stop)
    gc.disable()
    began = time.thread_time()
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, limit)
            parse(text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            gc.enable()
    except _Overdue:
        return math.inf
    return time.thread_time() - began
