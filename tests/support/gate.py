"""Hold a stand-in server's call, so that a test can act while it is in flight."""

import threading
from collections.abc import Callable
from typing import Any


class Gate:
    """Set as a server's `before`. It holds the `nth` call that `wanted` accepts until `open`."""

    def __init__(self, wanted: Callable[[Any], bool] = lambda call: True, nth: int = 1) -> None:
        self._wanted, self._left = wanted, nth
        self._lock = threading.Lock()
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, call: Any) -> None:
        with self._lock:
            self._left -= (wanted := self._wanted(call))
            held = wanted and self._left == 0
        if held:
            self._reached.set()
            self._opened.wait(240)

    def reached(self, timeout: float) -> bool:
        return self._reached.wait(timeout)

    def wait(self) -> None:
        assert self.reached(120), "the call never came"

    def open(self) -> None:
        self._opened.set()
