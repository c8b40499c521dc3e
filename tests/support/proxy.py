"""A TCP proxy that fails the ways networks do."""

import contextlib
import socket
import threading
from dataclasses import dataclass, field
from typing import Literal, Self
from urllib.parse import urlsplit

from tests.support.processes import free_port


@dataclass(eq=False)
class _Link:
    sockets: list[socket.socket] = field(default_factory=list)
    stranded: bool = False
    closed: bool = False


class Proxy:
    """Forwards from the moment it is made until `close`; also a context manager."""

    def __init__(self, target_host: str, target_port: int, *, host: str = "127.0.0.1") -> None:
        self.host = host
        self.port = free_port(host)
        self.accepted = 0
        self._target = (target_host, target_port)
        self._state: Literal["open", "cut", "silent", "closed"] = "open"
        self._links: set[_Link] = set()
        self._changed = threading.Condition()
        self._listener = socket.create_server((host, self.port))
        self._listener.settimeout(0.1)  # closing a socket does not wake a thread in accept()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def url(self, url: str) -> str:
        """The same URL, of any scheme, through the proxy."""
        parts = urlsplit(url)
        login, at, _ = parts.netloc.rpartition("@")
        return parts._replace(netloc=f"{login}{at}{self.host}:{self.port}").geturl()

    def cut(self) -> None:
        """Close every connection, and each new one until `restore`."""
        with self._changed:
            self._state = "cut"
            self.drop_connections()

    def silence(self) -> None:
        """Keep connections open and take new ones, but pass nothing on until `restore`."""
        with self._changed:
            self._state = "silent"

    def strand(self) -> None:
        """Silence today's connections for good, as when a NAT forgets them. New ones are unaffected."""
        with self._changed:
            for link in self._links:
                link.stranded = True

    def restore(self) -> None:
        """Forward again, starting with whatever `silence` held back."""
        with self._changed:
            self._state = "open"
            self._changed.notify_all()

    def retarget(self, host: str, port: int) -> None:
        """Send new connections elsewhere, as a load balancer does after a failover."""
        self._target = (host, port)

    def drop_connections(self) -> None:
        with self._changed:
            for link in list(self._links):
                self._drop(link)

    def close(self) -> None:
        with self._changed:
            self._state = "closed"
            self.drop_connections()
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while self._state != "closed":
            try:
                client, _ = self._listener.accept()
            except (TimeoutError, ConnectionAbortedError):
                continue
            with self._changed:
                self.accepted += 1
                if self._state in ("cut", "closed"):
                    client.close()
                    continue
                link = _Link([client])
                self._links.add(link)
            threading.Thread(target=self._serve, args=(link, client), daemon=True).start()

    def _serve(self, link: _Link, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            if self._may_pass(link):
                with socket.create_connection(self._target) as server:
                    link.sockets.append(server)
                    replies = threading.Thread(target=self._pump, args=(link, server, client), daemon=True)
                    replies.start()
                    self._pump(link, client, server)
                    replies.join()
        self._drop(link)

    def _pump(self, link: _Link, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and self._may_pass(link):
                sink.sendall(data)
        self._may_pass(link)  # a silent network hides the other side's close too
        self._drop(link)

    def _may_pass(self, link: _Link) -> bool:
        """Block while the link is silent; false once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: link.closed or (self._state == "open" and not link.stranded))
            return not link.closed

    def _drop(self, link: _Link) -> None:
        with self._changed:
            link.closed = True
            self._links.discard(link)
            for end in link.sockets:
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            self._changed.notify_all()
