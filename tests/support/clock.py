"""An event loop on which waiting takes no time: when all its tasks sleep, the clock jumps to the next."""

import asyncio
import selectors
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from unittest.mock import patch

T = TypeVar("T")


class _JumpingSelector(selectors.DefaultSelector):
    def __init__(self, clock: "Clock") -> None:
        super().__init__()
        self._clock = clock

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        assert timeout is not None, "every task waits for something that cannot happen"
        self._clock.now += timeout
        return super().select(0)


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor: Any, func: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """At once, since the clock would jump while a thread was still at work."""
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


class Clock:
    """It moves only by waiting, so no test depends on the machine's speed."""

    now = 1000.0

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Meanwhile `time.monotonic` reads this clock."""
        with (
            patch.object(time, "monotonic", lambda: self.now),
            asyncio.Runner(loop_factory=lambda: _Loop(_JumpingSelector(self))) as runner,
        ):
            return runner.run(work)
