"""Ask before doing what costs money. `click.confirm` can lose a Ctrl-C that comes as it begins to wait."""

import contextlib
import os
import signal
import sys
import threading

from research_cli.errors import Failure


def confirm(question: str) -> None:
    """Return only on a yes, from the terminal or from whatever else stdin is."""
    # asyncio's own handler would only note a Ctrl-C, and go on waiting for the line.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    answer = b""
    try:
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        answer = _line() if sys.stdin else b""
    finally:
        signal.signal(signal.SIGINT, handler)
        if not (answer.endswith(b"\n") and sys.stdin.isatty()):  # a terminal has echoed the line's end
            print(file=sys.stderr)
    if not answer:
        raise Failure("there was no answer, so nothing was created. To go ahead without asking, add --yes")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise Failure("the answer was not yes, so nothing was created")


def _line() -> bytes:
    """Read in a thread, since a signal that comes just before a read begins does not interrupt it."""
    line = bytearray()

    def read() -> None:
        with contextlib.suppress(OSError):
            while not line.endswith(b"\n") and len(line) < 1000 and (byte := os.read(0, 1)):
                line.extend(byte)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    while reader.is_alive():
        reader.join(0.1)
    return bytes(line)
