"""Ways to steer the stand-ins from a test."""

from typing import Any

from tests.support.model import Reply, StandInModel
from tests.support.web import StandInWeb

GOOD = "PostgreSQL ends idle sessions with the idle_session_timeout setting [1]."
"""A claim that the first page of the usual task backs."""
NEEDLE = "The quokka timeout closes a marsupial session after 4711 seconds."
FILLER = "Line {n} of this page is about gardens, weather and little else."


def first(model: StandInModel, kind: str, *replies: Any) -> None:
    """Answer the first calls of a kind with `replies`. None leaves a call to the script."""
    waiting = list(replies)
    model.before = lambda call: call.kind == kind and waiting and waiting.pop(0)


def always(model: StandInModel, kind: str, reply: Reply) -> None:
    model.before = lambda call: call.kind == kind and reply


def add_long_pages(web: StandInWeb, count: int, filler: str = FILLER) -> list[str]:
    """A search for quokka finds them. Each has NEEDLE far down."""
    lines = [filler.format(n=n) for n in range(600)]
    text = "\n\n".join([*lines[:400], NEEDLE, *lines[400:]])
    return [
        web.add_page(f"/long-{n}", f"quokka\n\n{text}", content_type="text/plain; charset=utf-8")
        for n in range(count)
    ]
