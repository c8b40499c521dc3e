"""Ask before doing what costs money."""

import signal
import sys

from research_cli.errors import Failure


def confirm(question: str) -> None:
    """Return only on a yes, from the terminal or from whatever else stdin is."""
    # asyncio's own handler would only note a Ctrl-C, and go on waiting for the line.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    answer = b""
    try:
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.buffer.readline(1000) if sys.stdin else b""
    finally:
        signal.signal(signal.SIGINT, handler)
        if not (answer.endswith(b"\n") and sys.stdin.isatty()):  # a terminal has echoed the line's end
            print(file=sys.stderr)
    if not answer:
        raise Failure("there was no answer, so nothing was created. To go ahead without asking, add --yes")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise Failure("the answer was not yes, so nothing was created")
