"""Child processes with a log file, and waiting for what they do."""

import atexit
import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

T = TypeVar("T")

_ports_given: set[int] = set()


def eventually(
    check: Callable[[], T | None], timeout: float = 30, *, interval: float = 0.1, what: str = ""
) -> T:
    """Call `check` until it returns something true, and return that.

    An AssertionError counts as "not yet", and the last one explains the timeout.
    """
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            if result := check():
                return result
            last = f"it returned {result!r}"
        except AssertionError as error:
            failure, last = error, str(error)
        if time.monotonic() >= deadline:
            raise AssertionError(f"waited {timeout:g} s for {what or _describe(check)}: {last}") from failure
        time.sleep(interval)


def _describe(check: Callable[[], object]) -> str:
    code = getattr(check, "__code__", None)
    return f"{code.co_name} at {Path(code.co_filename).name}:{code.co_firstlineno}" if code else repr(check)


def free_port(host: str = "127.0.0.1") -> int:
    """Pick an unused port below the ephemeral range, so that no client takes it during a restart."""
    # A port is free until its server binds it, and during a restart, so each pytest worker has its own share.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(12000 + worker, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    for port in random.SystemRandom().sample(ports, 200):
        if port in _ports_given:
            continue
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((host, port))
            _ports_given.add(port)
            return port
    raise OSError(f"cannot bind a port on {host}: is it an address of this machine?")


def run(
    *command: str | Path,
    input: str | None = None,
    check: bool = True,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float = 120,
) -> subprocess.CompletedProcess[str]:
    """Run a command to its end. `env` adds to the environment; a failure shows what the command said."""
    done = subprocess.run(
        command,
        input=input or "",
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    if check and done.returncode:
        shown = " ".join(map(str, command))
        raise AssertionError(f"`{shown}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


class Process:
    """A child that starts at once and appends its output to `log`. `env` adds to the environment."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self.log = log
        self._child = self._spawn(command, {**os.environ, **(env or {})}, cwd)
        atexit.register(self.kill)

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None) -> Any:
        with self.log.open("ab") as output:
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, env=env, cwd=cwd
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    @property
    def running(self) -> bool:
        return self.returncode is None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 60) -> int:
        return self._child.wait(timeout)

    def wait_until(self, ready: Callable[[], object], timeout: float = 60) -> None:
        """Wait for `ready`, and fail with the end of the log if the child exits or time runs out."""
        try:
            eventually(lambda: not self.running or ready(), timeout, what=f"{self.log.stem} to be ready")
            assert self.running, f"{self.log.stem} exited with {self.returncode}"
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.output()[-3000:]}") from None

    def stop(self, number: signal.Signals = signal.SIGTERM, *, timeout: float = 10) -> int:
        """Ask the child to end, and kill it if it has not after `timeout`."""
        self.send(number)
        self.send(signal.SIGCONT)  # a frozen child cannot act on the first signal
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(timeout)
        return self.kill()

    def kill(self) -> int:
        """SIGKILL the child and its descendants."""
        descendants = []
        if self.running:
            with contextlib.suppress(psutil.NoSuchProcess):
                descendants = psutil.Process(self.pid).children(recursive=True)
            self._child.kill()
        for descendant in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                descendant.kill()
        atexit.unregister(self.kill)
        return self._child.wait()
