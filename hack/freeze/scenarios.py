"""Each scenario leaves one thread behind. Add one when a release gains a stage or a kind of entry."""

import json
from collections.abc import Callable

from tests.support import releases, threads
from tests.support.gate import Gate
from tests.support.local import Local
from tests.support.model import Call, Reply
from tests.support.processes import eventually

_OPENING = "# Idle sessions\n\nVersion 14 of PostgreSQL added the idle_session_timeout setting [1].\n\n"
_FALSE = "The idle_session_timeout setting was added in version 99 [1]."


def finished(local: Local) -> None:
    assert local.run_here().status["phase"] == "Succeeded"


def quick_between_tool_calls(local: Local) -> None:
    """A reasoning model asked for four pages at once: one is read, one gone, one refused, one in flight."""
    local.model.pages = 3
    gone = local.web.add_page("/gone", "<title>How does PostgreSQL end idle sessions?</title>", status=404)
    urls = [f"{local.web.url}/idle-session-timeout", gone, f"{local.web.url}/never-offered"]
    urls.append(f"{local.web.url}/terminate-backend")

    def reason(call: Call) -> Reply:
        searched = call.made("web_search")
        calls = [("fetch_url", {"url": url}) for url in urls]
        reply = Reply.calls(
            *(calls if searched else [("web_search", {"query": call.question})]),
            reasoning_content="I should read these." if searched else "I should search first.",
            reasoning_details=[{"type": "reasoning.encrypted", "data": f"sealed-thought-{len(searched)}"}],
        )
        for n, made in enumerate(reply.body["choices"][0]["message"]["tool_calls"]):
            made["extra_content"] = {"google": {"thought_signature": f"signature-{len(searched)}-{n}"}}
        return reply

    local.model.before = reason
    local.web.before = gate = Gate(lambda call: call.target == "/terminate-backend")
    _kill(local, gate, once={"read": 1, "unreadable": 1, "refused": 1})


def deep_between_turns(local: Local) -> None:
    """Two researchers have taken their third turn, and the other's is in flight."""
    local.spec["depth"] = "deep"
    local.model.before = gate = Gate(
        lambda call: bool(call.made("fetch_url")) and "statement_" in call.question
    )
    _kill(local, gate, once={"turn": 8})


def reviewing(local: Local) -> None:
    """Every researcher has finished, and the review of their notes is in flight."""
    local.spec["depth"], local.model.takes_notes = "deep", True
    local.model.before = gate = Gate(lambda call: call.kind == "review")
    _kill(local, gate)


def awaiting_approval(local: Local) -> None:
    local.spec["approval"] = "Required"
    threads.attempt(local, "5f0c2a9e-7d41-4b6a-9c3e-1a2b3c4d5e6f")


def follow_up(local: Local) -> None:
    """It has reread its source's pages, and its first turn is in flight."""
    finished(local)
    source = releases.thread_of(local)
    local.name, local.spec["prompt"] = "follow-up", "In which version was it added?"
    threads.fork(local, source)
    local.model.before = gate = Gate()
    _kill(local, gate)


def reopened(local: Local) -> None:
    """It ran out of steps and left a partial report. With more, it went back into research."""
    local.spec["budget"] = {"steps": 2}
    assert local.run_here().status["phase"] == "Partial"
    local.spec["budget"] = {"steps": 10}
    local.model.before = gate = Gate(nth=2)
    _kill(local, gate)


def writing(local: Local) -> None:
    """The draft's first part was cut off, and the request for the rest is in flight."""
    gate = Gate(lambda call: call.kind == "write", nth=2)
    _answer_first_write(local, gate, lambda call: Reply.message(_OPENING, finish="length"))
    _kill(local, gate)


def judging(local: Local) -> None:
    """The claims have their first verdicts, and the second look at a failed one is in flight."""
    gate = Gate(lambda call: call.kind == "judge", nth=2)
    _answer_first_write(local, gate, lambda call: Reply.message(_OPENING + _FALSE))
    _kill(local, gate)


def revising(local: Local) -> None:
    """A claim has failed, and the request to mend it is in flight."""
    gate = Gate(lambda call: call.kind == "mend")
    _answer_first_write(local, gate, lambda call: Reply.message(f"{_scripted(local, call)} {_FALSE}"))
    _kill(local, gate)


def revised(local: Local) -> None:
    """The mended claim is saved, and its verdict is in flight."""
    gate = Gate(lambda call: call.kind == "judge" and "mend" in local.model.kinds())
    mended = {"mended": [{"claim": 1, "text": _FALSE.replace("99", "14")}]}
    replies = {"write": Reply.message(_OPENING + _FALSE), "mend": Reply.message(json.dumps(mended))}
    local.model.before = lambda call: gate(call) or replies.get(call.kind)
    _kill(local, gate)


SCENARIOS = (
    finished,
    quick_between_tool_calls,
    deep_between_turns,
    reviewing,
    awaiting_approval,
    follow_up,
    reopened,
    writing,
    judging,
    revising,
    revised,
)


def _scripted(local: Local, call: Call) -> str:
    return local.model.script(call).body["choices"][0]["message"]["content"]


def _answer_first_write(local: Local, gate: Gate, reply: Callable[[Call], Reply]) -> None:
    def before(call: Call) -> Reply | None:
        gate(call)
        return reply(call) if call.kind == "write" and local.model.kinds().count("write") == 1 else None

    local.model.before = before


def _kill(local: Local, gate: Gate, *, once: dict[str, int] | None = None) -> None:
    """Start the run, and kill it once the gate holds a call and the entries counted in `once` are saved."""

    def committed() -> bool:
        counts = dict(local.rows("kind, count(*)", "transcript", "GROUP BY kind"))
        return all(counts.get(kind) == count for kind, count in (once or {}).items())

    with local.start() as runner:
        gate.wait()
        eventually(committed)
        runner.kill()
    gate.open()
