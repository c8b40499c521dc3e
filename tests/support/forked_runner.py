"""The real runner, forked from a process that has done its imports."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from tests.support import warm
from tests.support.fork_server import Fork, Hook
from tests.support.processes import Process

CLOCK_SKEW = "STAND_IN_CLOCK_SKEW"
"""A variable: the seconds by which the runner's clock is ahead."""


class ForkedRunner(Process):
    """`command` is the runner's arguments, without the program. `before` runs in the fork."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        before: Hook | None = None,
    ) -> None:
        self._before = before
        super().__init__(command, log, env=env, cwd=cwd)

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None) -> Fork:
        before = partial(_prepare, int(env.get(CLOCK_SKEW, 0)), self._before)
        return warm.RUNNER.start_logging_to(self.log, command, env, cwd=cwd, before=before)


def _prepare(skew: int, before: Hook | None) -> None:
    if skew:
        true_ns = time.time_ns
        time.time_ns = lambda: true_ns() + skew * 10**9
        time.time = lambda: time.time_ns() / 10**9
    if before:
        before()
