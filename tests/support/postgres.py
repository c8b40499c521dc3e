"""A real PostgreSQL server in a temporary folder."""

import secrets
import shutil
import signal
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import psycopg

from tests.support import certificates, unprivileged
from tests.support.processes import Process, eventually, free_port, run
from tests.support.tools import postgres_program

# Without fsync a crash of the server still loses nothing; only a crash of the machine would.
DEFAULT_SETTINGS = {"fsync": "off", "shared_buffers": "32MB", "max_connections": "200"}
_STOP_SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


class Postgres:
    """Use as a context manager, or call `start` and `close`.

    Every login needs a password. With `tls`, it needs TLS too, and URLs verify against `ca_file`.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        *,
        version: int = 18,
        tls: bool = False,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        postgres_program("postgres", version)  # fail before anything is left on disk
        self.host = host
        self.port = free_port(host)
        self.version = version
        self.admin_password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._data = self.folder / "data"
        self._settings = {**DEFAULT_SETTINGS, **(settings or {})}
        self._tls = certificates.issue(self.folder, host) if tls else None
        self._env = {"HOME": str(self.folder)}  # with TLS, libpq fails on a home that it may not read
        self._process: Process | None = None
        unprivileged.hand_over(self.folder)

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def ca_file(self) -> Path:
        assert self._tls, "this server was made without tls=True"
        return self._tls.ca

    @property
    def admin_url(self) -> str:
        return self.url("postgres", self.admin_password, "postgres")

    def admin_url_for(self, url: str) -> str:
        """The superuser's URL for the database that `url` names."""
        return self.url("postgres", self.admin_password, urlsplit(url).path[1:])

    def url(self, user: str, password: str, database: str) -> str:
        query = f"?sslmode=verify-full&sslrootcert={self.ca_file}" if self._tls else ""
        return f"postgresql://{user}:{password}@{self.host}:{self.port}/{database}{query}"

    def log(self) -> str:
        return (self.folder / "postgres.log").read_text(errors="replace")

    def start(self) -> Self:
        if self._process and self._process.running:
            return self
        if not self._data.exists():
            self._initialise()
        self._write_configuration()
        command = self._command("postgres", "-D", self._data)
        self._process = Process(command, self.folder / "postgres.log", env=self._env, cwd=self.folder)
        self._process.wait_until(self._accepts_logins)
        return self

    def stop(self, mode: Literal["fast", "immediate"] = "fast") -> None:
        """Shut down and keep the data. `immediate` is a crash: the next start recovers from the WAL."""
        if self._process:
            self._process.stop(_STOP_SIGNALS[mode], timeout=60)

    def restart(self, mode: Literal["fast", "immediate"] = "fast") -> None:
        self.stop(mode)
        self.start()

    def close(self) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder, ignore_errors=True)

    def sql(
        self, query: str, params: Sequence[object] | None = None, *, url: str = ""
    ) -> list[tuple[Any, ...]]:
        """Run one statement as the superuser, in the database that `url` names if it is given."""
        with psycopg.connect(
            self.admin_url_for(url) if url else self.admin_url,
            autocommit=True,
            connect_timeout=10,
            # The admin must be able to undo a read-only setting.
            options="-c default_transaction_read_only=off",
        ) as connection:
            cursor = connection.execute(query.encode(), params)
            return cursor.fetchall() if cursor.description else []

    def create_database(self, *, createrole: bool = True) -> str:
        """Return the URL of a new database. As on a managed service, its owner is no superuser."""
        name, password = f"test_{secrets.token_hex(6)}", secrets.token_hex(12)
        self.sql(f"CREATE ROLE {name} LOGIN {'CREATEROLE' if createrole else ''} PASSWORD '{password}'")
        self.sql(f"CREATE DATABASE {name} OWNER {name}")
        return self.url(name, password, name)

    def drop_database(self, url: str) -> None:
        self.sql(f"DROP DATABASE IF EXISTS {urlsplit(url).path[1:]} WITH (FORCE)")

    def terminate_connections(self, url: str) -> int:
        """End every client session in the database that `url` names, and return how many there were."""
        return len(
            self.sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = %s AND backend_type = 'client backend' AND pid <> pg_backend_pid()",
                [urlsplit(url).path[1:]],
            )
        )

    def configure(self, **settings: object) -> None:
        """Change settings on the running server, for open sessions too. None resets one."""
        loaded = self.sql("SELECT pg_conf_load_time()")
        for name, value in settings.items():
            self.sql(
                f"ALTER SYSTEM RESET {name}" if value is None else f"ALTER SYSTEM SET {name} = '{value}'"
            )
        self.sql("SELECT pg_reload_conf()")
        eventually(lambda: self.sql("SELECT pg_conf_load_time()") != loaded, what="the settings to load")

    def standby(self) -> "Postgres":
        """Start a synchronous standby, which the caller closes. Commits here wait for it from now on."""
        standby = Postgres(self.host, version=self.version, settings=self._settings)
        standby.admin_password, standby._tls = self.admin_password, self._tls
        copy = ("-d", self.admin_url, "-D", standby._data, "-R", "--checkpoint=fast", "--no-sync")
        run(*self._command("pg_basebackup", *copy), cwd=self.folder, env=self._env)
        standby.start()
        self.configure(synchronous_standby_names="*")
        eventually(
            lambda: self.sql("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"),
            what="the standby to be synchronous",
        )
        return standby

    def promote(self) -> None:
        assert self.sql("SELECT pg_promote()") == [(True,)], "the standby was not promoted in time"

    def fail_over_to(self, standby: "Postgres") -> None:
        """Crash, and come back at the same address with the data of the promoted standby."""
        self.stop("immediate")
        standby.promote()
        standby.stop()
        shutil.rmtree(self._data)
        standby._data.rename(self._data)
        self.start()

    def _command(self, program: str, *args: str | Path) -> list[str | Path]:
        return unprivileged.command(postgres_program(program, self.version), *args)

    def _initialise(self) -> None:
        password_file = self.folder / "password"
        password_file.write_text(self.admin_password)
        unprivileged.hand_over(self.folder)
        flags = ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
        run(*self._command("initdb", "-D", self._data, f"--pwfile={password_file}", *flags), cwd=self.folder)

    def _write_configuration(self) -> None:
        settings = {"listen_addresses": self.host, "port": self.port, "unix_socket_directories": ""}
        if self._tls:
            settings |= {"ssl": "on", "ssl_cert_file": self._tls.certificate, "ssl_key_file": self._tls.key}
        lines = [f"{name} = '{value}'\n" for name, value in (settings | self._settings).items()]
        (self._data / "postgresql.conf").write_text("".join(lines))
        kind = "hostssl" if self._tls else "host"
        rules = [f"{kind} {database} all all scram-sha-256\n" for database in ("all", "replication")]
        (self._data / "pg_hba.conf").write_text("".join(rules))

    def _accepts_logins(self) -> bool:
        try:
            return bool(self.sql("SELECT 1"))
        except psycopg.OperationalError:
            return False
