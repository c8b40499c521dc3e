"""The server, which holds each request open until its answer is in the folder."""

import fcntl
import json
import threading
from email.message import Message
from pathlib import Path
from typing import Self

from hack.relay.answers import Answer, Json
from hack.relay.completions import completion
from hack.relay.folder import Exchange, Folder
from hack.relay.recording import Recorder
from tests.support import serving, streams

_POLL_SECONDS = 0.1
_JSON = {"Content-Type": "application/json"}


class FolderInUse(Exception):
    """Two servers would give one number to two requests."""


class Relay(serving.StandInServer):
    """Serves while it is entered, and marks the folder as over when it is left."""

    def __init__(self, path: Path, port: int = 0) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._lock_file = (path / ".lock").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock_file.close()
            raise FolderInUse(f"another relay is serving {path}") from None
        super().__init__("127.0.0.1", port=port)
        self.url += "/v1"
        self.folder = Folder(path)
        self._recorder = Recorder(self.folder)
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self.folder.begin()
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        super().__exit__()
        self.folder.end()
        self._lock_file.close()

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> serving.Answer:
        if (method, target.partition("?")[0]) != ("POST", "/v1/chat/completions"):
            return _error(404, "The relay serves only POST /v1/chat/completions.")
        try:
            request = json.loads(body)
            exchange = self._recorder.record(request)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return _error(400, f"This is no request for a chat completion: {error!r}")
        if not (answer := self._wait(exchange, request)):
            return _error(503, "The relay has stopped.")
        reply = completion(request, answer)
        if not request.get("stream"):
            return 200, _JSON, json.dumps(reply)
        with_usage = (request.get("stream_options") or {}).get("include_usage", False)
        events = streams.framed(streams.chat_events(reply, with_usage=with_usage))
        return 200, {"Content-Type": "text/event-stream"}, b"".join(events)

    def _wait(self, exchange: Exchange, request: Json) -> Answer | None:
        if not exchange.is_answered():
            exchange.write("waiting", str(request.get("model")))
        reported = None
        while not isinstance(found := exchange.check(), Answer):
            if found and str(found) != reported:
                reported = str(found)
                exchange.write("error.txt", f"{reported}\n")
            if self._closing.wait(_POLL_SECONDS):
                return None
        for kind in ("waiting", "error.txt"):
            exchange.file(kind).unlink(missing_ok=True)
        return found


def _error(status: int, message: str) -> serving.Answer:
    return status, _JSON, json.dumps({"error": {"message": message}})
