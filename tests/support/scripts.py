"""Ways to steer the stand-ins from a test."""

import json
import re
from collections.abc import Callable
from typing import Any

from tests.support.model import Call, Reply, StandInModel
from tests.support.web import StandInWeb

GOOD = "PostgreSQL ends idle sessions with the idle_session_timeout setting [1]."
"""A claim that the first page of the usual task backs."""
TRUE = "The idle_session_timeout setting was added in version 14 [1]."
FALSE = TRUE.replace("14", "11")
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
        web.add_page(f"/long-{n}", f"quokka {n}\n\n{text}", content_type="text/plain; charset=utf-8")
        for n in range(count)
    ]


def writes(agent: Any, draft: str, *, judge: Reply | None = None, mend: Reply | None = None) -> None:
    """The model always writes `draft`. Unless `mend` says otherwise, it mends nothing."""
    replies = {"write": Reply.message(draft), "judge": judge, "mend": mend or Reply.message("No.")}
    agent.model.before = lambda call: replies.get(call.kind)


def judges(agent: Any, rule: Callable[[Call, str], dict[str, Any]]) -> None:
    """The judge gives each claim the verdict that `rule` makes of the request and the claim's line."""
    usual = agent.model.before

    def before(call: Call) -> object:
        if call.kind != "judge":
            return usual(call)
        claims = re.findall(r"^Claim (\d+): (.*)", call.text, re.MULTILINE)
        verdicts = [{"claim": int(number), **rule(call, text)} for number, text in claims]
        return Reply.message(json.dumps({"verdicts": verdicts}))

    agent.model.before = before
