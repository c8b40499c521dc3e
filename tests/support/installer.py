"""The one way out of the sealed tests: a process that stays outside, and runs uv and nothing else.

It is reached through a socket file, which works across network namespaces. It keeps the environment
that pytest was started with, and so any proxy that the package index needs.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_VARIABLE = "INSTALLER_SOCKET"


@contextmanager
def serving() -> Iterator[None]:
    """Enter this before the seal. Child processes share their parent's installer."""
    if _VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="installer-") as folder, socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{folder}/socket")
        door.listen()
        command = [sys.executable, "-I", "-S", __file__, str(door.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[door.fileno()]) as server:
            os.environ[_VARIABLE] = door.getsockname()
            door.close()  # so that a dead server refuses its callers instead of leaving them waiting
            try:
                yield
            finally:
                del os.environ[_VARIABLE]
                server.kill()


def uv(*args: str | Path) -> None:
    """Run uv where it can reach the package index. Paths must be absolute."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ[_VARIABLE])
        connection.sendall(json.dumps(list(map(str, args))).encode() + b"\n")
        code, output = json.load(connection.makefile("rb"))
    assert code == 0, f"`uv {' '.join(map(str, args))}` exited with {code}:\n{output}"


def _run_uv(args: list[str]) -> tuple[int, str]:
    # pip's index and the system's CAs, so that this works wherever `make tools` does.
    ask_pip = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
    index = subprocess.run(ask_pip, capture_output=True, text=True).stdout.strip()
    env = os.environ | {"UV_SYSTEM_CERTS": "1"} | ({"UV_DEFAULT_INDEX": index} if index else {})
    command = [sys.executable, "-m", "uv", *args]
    done = subprocess.run(command, input="", capture_output=True, text=True, env=env)
    return done.returncode, done.stdout + done.stderr


def _serve(door: socket.socket) -> None:
    while True:
        connection, _ = door.accept()
        with connection, suppress(OSError, ValueError):  # a test that timed out has hung up
            args = json.loads(connection.makefile("rb").readline())
            connection.sendall(json.dumps(_run_uv(args)).encode())


if __name__ == "__main__":
    threading.Thread(target=_serve, args=[socket.socket(fileno=int(sys.argv[1]))], daemon=True).start()
    with suppress(KeyboardInterrupt):
        sys.stdin.read()  # ends with pytest, even if that is killed
