"""A stand-in for a company's HTTP proxy. It records what it is asked for, and refuses it."""

from socketserver import StreamRequestHandler

from tests.support.serving import StandInServer


class StandInProxy(StandInServer):
    def __init__(self):
        super().__init__("127.0.0.1")
        self.RequestHandlerClass = _Refuse
        self.requests = []
        """The head of each: its request line, then its headers."""


class _Refuse(StreamRequestHandler):
    def handle(self):
        self.server.requests.append(list(iter(lambda: self.rfile.readline().decode().strip(), "")))
        self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
