"""A real PgBouncer in transaction mode."""

import shutil
import signal
import socket
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from tests.support import unprivileged
from tests.support.postgres import Postgres
from tests.support.processes import Process, free_port
from tests.support.tools import require


class PgBouncer:
    """Use as a context manager, and connect to `url(database_url)`.

    Any role of the server may log in. Given `only`, a list of URLs, it has a fixed user list instead.
    """

    def __init__(
        self, postgres: Postgres, *, only: Sequence[str] = (), settings: Mapping[str, object] | None = None
    ) -> None:
        self._program = require("pgbouncer")
        self.host = postgres.host
        self.port = free_port(self.host)
        self.folder = Path(tempfile.mkdtemp(prefix="pgbouncer-"))
        self._process: Process | None = None

        logins = [urlsplit(url) for url in only or [postgres.admin_url]]
        (self.folder / "users").write_text("".join(f'"{it.username}" "{it.password}"\n' for it in logins))
        options = {
            "listen_addr": self.host,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": self.folder / "users",
            "pool_mode": "transaction",
            "max_client_conn": 500,
            # Few server connections, taken in turn, expose any reliance on session state.
            "default_pool_size": 5,
            "server_round_robin": 1,
            "server_login_retry": 1,
            "server_tls_sslmode": "prefer",
            **(settings or {}),
        }
        server = f"* = host={postgres.host} port={postgres.port}" + ("" if only else " auth_user=postgres")
        lines = [
            "[databases]",
            server,
            "[pgbouncer]",
            *(f"{key} = {value}" for key, value in options.items()),
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        unprivileged.hand_over(self.folder)

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def url(self, database_url: str) -> str:
        """The same login through the pooler, whose own port has no TLS."""
        login = urlsplit(database_url)
        return f"postgresql://{login.username}:{login.password}@{self.host}:{self.port}{login.path}"

    def start(self) -> Self:
        command = unprivileged.command(self._program, self.folder / "pgbouncer.ini")
        self._process = Process(command, self.folder / "pgbouncer.log", cwd=self.folder)
        self._process.wait_until(self._listens)
        return self

    def stop(self) -> None:
        if self._process:
            self._process.stop(signal.SIGKILL)  # newer versions wait for their clients on SIGTERM

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0
