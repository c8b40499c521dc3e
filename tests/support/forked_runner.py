"""The real runner, forked from a process that has done its imports, which cost more than most runs."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.support.processes import Process

CLOCK_SKEW = "STAND_IN_CLOCK_SKEW"
"""A variable: the seconds by which the runner's clock is ahead."""

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["pytest", "research_runner.main", "research_runner.agent.driver"])
# An exit status is read once from a pipe, and starting one child polls all the others.
_POLLING = threading.Lock()


def _main(args: list[str], log: Path, env: Mapping[str, str], cwd: Path) -> None:
    from research_runner.main import main

    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    if skew := int(env.get(CLOCK_SKEW, 0)):
        true_ns = time.time_ns
        time.time_ns = lambda: true_ns() + skew * 10**9
        time.time = lambda: time.time_ns() / 10**9
    main(args, prog_name="research-runner")


class _Fork:
    """As much of `Popen` as `Process` uses."""

    def __init__(self, args: list[str], log: Path, env: Mapping[str, str], cwd: Path) -> None:
        self._process = _FORKS.Process(target=_main, args=(args, log, env, cwd), daemon=True)
        with _POLLING:
            self._process.start()
        self.pid = self._process.pid

    def poll(self) -> int | None:
        with _POLLING:
            return self._process.exitcode

    def wait(self, timeout: float = 60) -> int:
        deadline = time.monotonic() + timeout
        while (code := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("research-runner", timeout)
            time.sleep(0.01)
        return code

    def send_signal(self, number: signal.Signals) -> None:
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


class ForkedRunner(Process):
    """`command` is the runner's arguments, without the program."""

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None) -> _Fork:
        self.log.touch()
        return _Fork(list(map(str, command)), self.log, env, cwd or Path.cwd())
