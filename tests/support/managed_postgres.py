"""Stand-ins for Supabase and Neon: a real Postgres behind a proxy that does what their reports describe."""

import contextlib
import re
import select
import socket
import socketserver
import ssl
import struct
import threading
from typing import Any
from urllib.parse import urlsplit

from tests.support import certificates
from tests.support.postgres import Postgres

_TLS_REQUEST, _GSS_REQUEST = struct.pack("!I", 80877103), struct.pack("!I", 80877104)


class _Hangup(Exception):
    pass


def _read(source: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (piece := source.recv(count - len(data))):
            raise _Hangup
        data += piece
    return data


def _body(source: socket.socket) -> bytes:
    return _read(source, struct.unpack("!I", _read(source, 4))[0] - 4)


def _message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!I", len(body) + 4) + body


class _StandInService(socketserver.ThreadingTCPServer):
    """Use as a context manager, and connect to `url(database_url)`."""

    daemon_threads = True
    tls: ssl.SSLContext | None = None

    def __init__(self, postgres: Postgres) -> None:
        super().__init__((postgres.host, 0), socketserver.BaseRequestHandler)
        self.postgres = postgres
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def url(self, database_url: str, suffix: str = "") -> str:
        login, (host, port) = urlsplit(database_url), self.server_address
        return f"postgresql://{login.username}{suffix}:{login.password}@{host}:{port}{login.path}"

    def startup(self, client: socket.socket, packet: bytes) -> bytes:
        return packet

    def query(self, session: dict[str, Any], text: bytes) -> bytes:
        return text

    def finish_request(self, client: socket.socket, _: Any) -> None:
        with contextlib.suppress(_Hangup, OSError), contextlib.ExitStack() as stack:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (packet := _body(client)) in (_TLS_REQUEST, _GSS_REQUEST):
                has_tls = self.tls and packet == _TLS_REQUEST
                client.sendall(b"S" if has_tls else b"N")
                if has_tls:
                    client = stack.enter_context(self.tls.wrap_socket(client, server_side=True))
            server = stack.enter_context(socket.create_connection((self.postgres.host, self.postgres.port)))
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.sendall(_message(b"", self.startup(client, packet)))
            self._relay(client, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        session: dict[str, Any] = {}
        while True:
            is_buffered = isinstance(client, ssl.SSLSocket) and client.pending()
            if is_buffered or client in select.select([client, server], [], [])[0]:
                kind, body = _read(client, 1), _body(client)
                server.sendall(_message(kind, self.query(session, body) if kind == b"Q" else body))
            elif data := server.recv(65536):
                client.sendall(data)
            else:
                return


class StandInSupabase(_StandInService):
    """Its pooler needs `.<project>` after each user's name, and a GRANT to CURRENT_USER crashes it."""

    PROJECT = ".abcdefghijklmnopqrst"
    crashes = 0

    def startup(self, client: socket.socket, packet: bytes) -> bytes:
        if (suffix := self.PROJECT.encode() + b"\0") not in packet:
            client.sendall(_message(b"E", b"SFATAL\0CXX000\0MTenant or user not found\0\0"))
            raise _Hangup
        return packet.replace(suffix, b"\0")

    def query(self, session: dict[str, Any], text: bytes) -> bytes:
        if re.search(rb"GRANT[^;]+TO\s+(CURRENT_USER|CURRENT_ROLE|SESSION_USER)", text, re.IGNORECASE):
            self.crashes += 1
            raise _Hangup
        return text


class StandInNeon(_StandInService):
    """It speaks TLS, and at the commit refuses a password that was given as a verifier."""

    _REFUSAL = (
        b"DO $$ BEGIN RAISE EXCEPTION USING ERRCODE = 'XX000', MESSAGE = 'Received HTTP 400 from "
        b'control plane: {"error":"Neon only supports being given plaintext passwords"}\'; END $$\0'
    )

    def __init__(self, postgres: Postgres, folder: Any) -> None:
        issued = certificates.issue(folder, postgres.host)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(issued.certificate, issued.key)
        super().__init__(postgres)

    def query(self, session: dict[str, Any], text: bytes) -> bytes:
        if b"SCRAM-SHA-256$" in text:
            session["refuses"] = True
        return self._REFUSAL if text.startswith(b"COMMIT") and session.pop("refuses", False) else text
