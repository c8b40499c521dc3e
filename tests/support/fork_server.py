"""Start a Python program by forking a process that has done its imports, which cost more than most runs.

A fork is a real process, with its own arguments, environment, streams, signals and exit status. It cannot
show what a program imports or how it is installed, so each program keeps a few tests of its real command.
Unlike multiprocessing's server, there is one for each program, and a fork may be given a terminal.
"""

import atexit
import contextlib
import gc
import os
import pickle
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

from tests.support.tools import ROOT

Hook = Callable[[], object]
"""Runs in the fork before the program. It is pickled, so it is a module's function or a partial of one."""


def patching(values: Mapping[str, object]) -> Hook:
    """Gives the fork other values, each by its full name, as to shorten a wait that has no setting."""
    return partial(_patch, values)


def _patch(values: Mapping[str, object]) -> None:
    for name, value in values.items():
        patch(name, value).start()


@dataclass(frozen=True)
class _Request:
    args: list[str]
    env: dict[str, str]
    cwd: Path
    before: Hook | None


class Fork:
    """As much of `Popen` as the tests use."""

    def __init__(self, channel: socket.socket, args: list[str]) -> None:
        self.args = args
        self.returncode: int | None = None
        self._channel, self._reading = channel, threading.Lock()
        self.pid = self._receive()

    def poll(self) -> int | None:
        return self._status(0)

    def wait(self, timeout: float = 60) -> int:
        if (code := self._status(timeout)) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return code

    def send_signal(self, number: signal.Signals) -> None:
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __del__(self) -> None:
        self._channel.close()  # not sooner, since another thread may be waiting on it

    def _status(self, timeout: float) -> int | None:
        if self.returncode is None:
            readable = select.poll()
            readable.register(self._channel, select.POLLIN)
            if readable.poll(timeout * 1000):
                with self._reading:
                    if self.returncode is None:
                        self.returncode = self._receive()
        return self.returncode

    def _receive(self) -> int:
        number = self._channel.recv(4, socket.MSG_WAITALL)
        assert number, "the fork server has ended"
        return int.from_bytes(number, signed=True)


class ForkServer:
    """`load` names a function, as `module:name`, that imports the program and returns its `main`.

    The server starts on first use, and ends with this process.
    """

    def __init__(self, program: str, load: str) -> None:
        self._program, self._load = program, load
        self._control: socket.socket | None = None
        self._sending = threading.Lock()

    def start(
        self,
        args: Sequence[str | Path],
        streams: Sequence[int],
        env: Mapping[str, str],
        *,
        cwd: Path | None = None,
        before: Hook | None = None,
    ) -> Fork:
        """`streams` are the descriptors for stdin, stdout and stderr. `env` is the whole environment."""
        request = _Request([self._program, *map(str, args)], dict(env), cwd or Path.cwd(), before)
        ours, theirs = socket.socketpair()
        with self._sending, theirs:
            self._control = self._control or self._launch()
            socket.send_fds(self._control, [b"."], [theirs.fileno(), *streams])
        ours.sendall(pickle.dumps(request))
        return Fork(ours, request.args)

    def start_logging_to(
        self,
        log: Path,
        args: Sequence[str | Path],
        env: Mapping[str, str],
        *,
        cwd: Path | None = None,
        before: Hook | None = None,
    ) -> Fork:
        """With the streams that `Process` gives a child."""
        with Path(os.devnull).open("rb") as nothing, log.open("ab") as output:
            streams = [nothing.fileno(), output.fileno(), output.fileno()]
            return self.start(args, streams, env, cwd=cwd, before=before)

    def run(
        self, *args: str | Path, env: Mapping[str, str], input: str = "", timeout: float = 120
    ) -> subprocess.CompletedProcess[str]:
        """Run the program to its end. `env` adds to the environment."""
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(tempfile.NamedTemporaryFile("w+")) for _ in range(3)]
            Path(files[0].name).write_text(input)
            fork = self.start(args, [file.fileno() for file in files], {**os.environ, **env})
            stack.callback(fork.kill)
            code = fork.wait(timeout)
            return subprocess.CompletedProcess(
                fork.args, code, *(Path(it.name).read_text() for it in files[1:])
            )

    def _launch(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-c", f"from {__name__} import serve; serve({self._load!r})"]
            server = subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, cwd=ROOT)
        atexit.register(lambda: (server.kill(), server.wait(), ours.close()))
        return ours


def serve(load: str) -> None:
    """The server's process. Requests come on its stdin."""
    gc.disable()
    main = pkgutil.resolve_name(load)()
    gc.freeze()  # a fork then neither scans nor copies what was imported
    gc.enable()
    request = _fork_on_request(socket.socket(fileno=os.dup(0)))
    sys.argv = request.args
    os.environ.clear()
    os.environ.update(request.env)
    os.chdir(request.cwd)
    tempfile.tempdir = None  # so that TMPDIR is read again
    if request.before:
        request.before()
    main()


def _fork_on_request(control: socket.socket) -> _Request:
    """Returns only in a fork. Between the two stands a process that waits for it and tells its status."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps those that wait
    while descriptors := socket.recv_fds(control, 1, 4)[1]:
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    else:
        os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    control.close()
    with socket.socket(fileno=descriptors[0]) as channel:
        with channel.makefile("rb") as sent:
            request = pickle.load(sent)
        if not (pid := os.fork()):
            _use_streams(descriptors[1:])
            return request
        try:
            for descriptor in descriptors[1:]:
                os.close(descriptor)
            channel.sendall(pid.to_bytes(4, signed=True))
            channel.sendall(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]).to_bytes(4, signed=True))
        finally:
            os._exit(0)


def _use_streams(descriptors: Sequence[int]) -> None:
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # Opened anew, since a stream chooses its buffering by what it is opened on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
