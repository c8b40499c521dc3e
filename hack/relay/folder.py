"""The folder through which the server and the answerers talk. It holds all of the relay's state.

NNNN.request.json   the request's body
NNNN.request.md     the same, readable
NNNN.new.md         only its new messages, if it continues an answered request
NNNN.waiting        there while a client waits for it; holds the model's name
NNNN.answer.md      the answer, which counts once it is well formed and its last line is @@end
NNNN.error.txt      why the answer that is there does not count
over                there once the run has ended
"""

import contextlib
import json
import uuid
from dataclasses import dataclass
from pathlib import Path

from hack.relay import answers
from hack.relay.answers import Answer, Json, MalformedAnswer


@dataclass(frozen=True)
class Exchange:
    """One request and its answer."""

    folder: Path
    name: str

    def file(self, kind: str) -> Path:
        return self.folder / f"{self.name}.{kind}"

    def write(self, kind: str, text: str) -> None:
        partial = self.folder / f".{uuid.uuid4().hex}"
        partial.write_bytes(text.encode(errors="backslashreplace"))
        partial.replace(self.file(kind))

    def request(self) -> Json:
        return dict(json.loads(self.file("request.json").read_bytes()))

    def to_read(self) -> Path:
        return self.file("new.md") if self.file("new.md").exists() else self.file("request.md")

    def check(self) -> Answer | MalformedAnswer | None:
        """The answer, or what is wrong with it, or None if there is no file."""
        try:
            return answers.parse(answers.decode(self.file("answer.md").read_bytes()), self.request())
        except FileNotFoundError:
            return None
        except MalformedAnswer as problem:
            return problem

    def is_answered(self) -> bool:
        return isinstance(self.check(), Answer)

    def submit(self, data: bytes) -> Answer:
        """Put a whole answer in place, or raise MalformedAnswer and change nothing."""
        text = answers.decode(data)
        if not answers.is_whole(text):
            text = f"{text.rstrip()}\n{answers.END}\n"
        answer = answers.parse(text, self.request())
        self.write("answer.md", text)
        return answer


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._over = self.path / "over"

    def exchange(self, number: int) -> Exchange:
        return Exchange(self.path, f"{number:04}")

    def exchanges(self, kind: str = "request.json") -> list[Exchange]:
        names = (file.name.partition(".")[0] for file in self.path.glob(f"*.{kind}"))
        return [self.exchange(number) for number in sorted(int(it) for it in names if it.isdecimal())]

    def waiting(self, model: str | None = None) -> list[Exchange]:
        found = []
        for exchange in self.exchanges("waiting"):
            with contextlib.suppress(FileNotFoundError):  # answered since the listing
                if model in (None, exchange.file("waiting").read_text()) and not exchange.is_answered():
                    found.append(exchange)
        return found

    def is_over(self) -> bool:
        return self._over.exists()

    def begin(self) -> None:
        """What an earlier run left unanswered waits again only if this one asks it."""
        self._forget_waiting()
        self._over.unlink(missing_ok=True)

    def end(self) -> None:
        self._over.touch()
        self._forget_waiting()

    def _forget_waiting(self) -> None:
        for exchange in self.exchanges("waiting"):
            exchange.file("waiting").unlink(missing_ok=True)
