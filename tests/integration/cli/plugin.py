"""`kubectl research` as a user runs it, with its output redirected or on a terminal.

Each command is a fork of a process that has done the imports. `command` is the way through kubectl.
"""

import contextlib
import json
import os
import pty
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tests.support import warm
from tests.support.fork_server import Fork, Hook
from tests.support.processes import eventually
from tests.support.tools import require

PATIENCE = 240


@dataclass(frozen=True)
class Running:
    process: Fork
    folder: Path

    @property
    def stdout(self) -> str:
        return (self.folder / "out").read_text()

    @property
    def stderr(self) -> str:
        return (self.folder / "err").read_text()

    def says(self, words: str) -> None:
        eventually(lambda: words in self.stderr or self.process.poll() is not None, PATIENCE, what=words)
        assert words in self.stderr

    def wait(self) -> int:
        return self.process.wait(PATIENCE)


@dataclass(frozen=True)
class Plugin:
    kubeconfig: Path
    namespace: str
    variables: dict[str, str] = field(default_factory=dict)

    def __call__(self, *args: str, status: int = 0, input: str = "") -> subprocess.CompletedProcess[str]:
        done = warm.PLUGIN.run("-n", self.namespace, *args, env=self.env, input=input, timeout=PATIENCE)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    @property
    def env(self) -> dict[str, str]:
        cluster = {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": f"{self.kubeconfig}.cache"}
        return {**os.environ, **cluster, **self.variables}

    def with_editor(self, script: str, folder: Path) -> "Plugin":
        """A stand-in editor: a shell script that gets the file, which is made in `folder`, as $1."""
        editor = shlex.join(["sh", "-c", script, "editor"])
        return replace(self, variables={"KUBE_EDITOR": editor, "EDITOR": "false", "TMPDIR": str(folder)})

    def command(self, *args: str) -> list[str]:
        return [require("kubectl"), "research", "-n", self.namespace, *args]

    def json(self, *args: str, status: int = 0) -> Any:
        return json.loads(self(*args, "-o", "json", status=status).stdout)

    def error(self, *args: str, status: int = 1) -> str:
        """The one line that a failure may print."""
        done = self(*args, status=status)
        [line] = done.stderr.splitlines()
        assert line.startswith("error: ")
        assert done.stdout == ""
        return line

    @contextlib.contextmanager
    def start(self, *args: str, before: Hook | None = None) -> Iterator[Running]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with (
                Path(os.devnull).open("rb") as nothing,
                (folder / "out").open("wb") as out,
                (folder / "err").open("wb") as err,
            ):
                process = self._fork(args, [nothing.fileno(), out.fileno(), err.fileno()], self.env, before)
            try:
                yield Running(process, folder)
            finally:
                process.kill()
                process.wait()

    def on_terminal(self, *args: str, until: str = "") -> str:
        """Everything that the command sends to a terminal, escapes included. Ctrl-C follows `until`."""
        ours, theirs = pty.openpty()
        env = self.env | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "40", "NO_COLOR": ""}
        sent, status = b"", 0
        child = self._fork(args, [theirs] * 3, env)
        os.close(theirs)
        with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:  # EIO at the end
            while piece := screen.read(65536):
                sent += piece
                if until and not status and until.encode() in sent:
                    status = 130
                    child.send_signal(signal.SIGINT)
        assert child.wait(PATIENCE) == status, sent
        return sent.decode().replace("\r\n", "\n")

    def _fork(
        self, args: tuple[str, ...], streams: list[int], env: dict[str, str], before: Hook | None = None
    ) -> Fork:
        return warm.PLUGIN.start(["-n", self.namespace, *args], streams, env, before=before)
