"""The demo's own lines, set apart from what the product prints."""

import sys


def say(message: str) -> None:
    sys.stdout.flush()
    print(f"==> {message}", file=sys.stderr, flush=True)


class DemoError(Exception):
    """The demo cannot go on; the message says why."""
