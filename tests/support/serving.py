"""What the stand-in HTTP servers share."""

import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

# A function is called for each request, and its pieces are sent as they come.
Content = str | bytes | Callable[[], Iterable[bytes]]
Answer = tuple[int, Mapping[str, str], Content]


def second_loopback() -> str:
    """A loopback address other than 127.0.0.1. macOS has no 127.0.0.2, and a container may lack ::1."""
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return "127.0.0.2"
    return "::1"


class LocalServer(ThreadingTCPServer):
    """Unlike ThreadingHTTPServer, it does not ask the machine's DNS server for its own name."""

    allow_reuse_address = daemon_threads = True


class StandInServer(LocalServer):
    """Serves on threads while it is entered. Subclasses give `respond`."""

    request_queue_size = 512

    def __init__(self, host: str, *, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        if ":" in host:
            self.address_family = socket.AF_INET6
        super().__init__((host, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        name = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if tls else 'http'}://{name}:{self.port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> Answer:
        raise NotImplementedError

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients are killed, and hang up on large pages, on purpose.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandInServer

    def do_GET(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if len(sent := self.rfile.read(length)) < length:
            raise ConnectionResetError
        status, headers, content = self.server.respond(self.command, self.path, self.headers, sent)
        body = content.encode() if isinstance(content, str) else content
        framing = {"Connection": "close"} if callable(body) else {"Content-Length": str(len(body))}
        self.send_response(status)
        for name, value in {**framing, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in body() if callable(body) else (body,):
            self.wfile.write(piece)

    do_POST = do_PATCH = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
