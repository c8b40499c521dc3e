"""A stand-in for LangSmith that keeps what it is sent."""

from email.message import Message

from tests.support.serving import Answer, StandInServer


class StandInCollector(StandInServer):
    def __init__(self) -> None:
        super().__init__("127.0.0.1")
        self.received: list[bytes] = []

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> Answer:
        self.received.append(body)
        return 200, {"Content-Type": "application/json"}, "{}"
