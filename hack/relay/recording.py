"""Give each distinct request a number, and write its files."""

import hashlib
import json
import threading

from hack.relay import readable
from hack.relay.answers import Answer, Json
from hack.relay.folder import Exchange, Folder


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _conversation(request: Json, length: int | None = None) -> str:
    return digest([request.get("model"), request.get("tools"), request["messages"][:length]])


class Recorder:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._by_body: dict[str, Exchange] = {}
        self._by_conversation: dict[str, Exchange] = {}
        self._last = 0
        for exchange in folder.exchanges():
            self._remember(exchange, exchange.request())

    def record(self, request: Json) -> Exchange:
        """A request that is identical to an earlier one gets the earlier one's exchange."""
        with self._lock:
            if known := self._by_body.get(digest(request)):
                return known
            exchange = self._folder.exchange(self._last + 1)
            exchange.write("request.md", readable.whole(exchange.name, request))
            if found := self._continued(request):
                exchange.write("new.md", readable.continuation(exchange.name, request, *found))
            exchange.write("request.json", json.dumps(request, indent=1, ensure_ascii=False) + "\n")
            self._remember(exchange, request)
            return exchange

    def _remember(self, exchange: Exchange, request: Json) -> None:
        self._by_body[digest(request)] = self._by_conversation[_conversation(request)] = exchange
        self._last = int(exchange.name)

    def _continued(self, request: Json) -> tuple[str, int] | None:
        """The latest answered request that this one only extends, and where the new messages start."""
        for index, message in reversed(list(enumerate(request["messages"]))):
            if message["role"] != "assistant":
                continue
            earlier = self._by_conversation.get(_conversation(request, index))
            # Clients give calls ids of their own and reorder arguments, so only the meaning is compared.
            said = Answer(readable.text_of(message).strip(), readable.calls_of(message))
            if earlier and earlier.check() == said:
                return earlier.name, index + 1
        return None
