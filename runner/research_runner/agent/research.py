"""A research step: each researcher that is still at work takes one turn."""

import asyncio
import re

from research_core.api.status import Stage
from research_core.text import one_line
from research_runner.agent import prompts, window
from research_runner.agent.entries import Call, Cut, Turn
from research_runner.agent.notes import Branch
from research_runner.agent.run import Run
from research_runner.errors import BudgetSpent, Draining
from research_runner.model.replies import Reply, ToolCall, calls_in_text, looks_like_a_call
from research_runner.model.request import Request

_MOST_CALLS = 10
_MOST_TEXT = 1000
_ARGUMENTS = {"web_search": {"query": 400}, "fetch_url": {"url": 2000, "focus": 300}}
_CUT_SLOT = 1000  # after every branch's


async def take_turns(run: Run) -> Stage:
    committed = run.transcript.current
    if _CUT_SLOT in committed or not (run.notes.open_calls or run.notes.active()):
        return "write"
    if run.notes.open_calls:
        return "research"
    turns = [asyncio.ensure_future(_turn(run, b)) for b in _at_work(run) if b.id not in committed]
    try:
        stops = [stop for stop in await asyncio.gather(*turns) if stop]
    finally:
        for turn in turns:
            turn.cancel()
    if draining := next((stop for stop in stops if isinstance(stop, Draining)), None):
        raise draining
    spent = next((stop for stop in stops if isinstance(stop, BudgetSpent)), None)
    if committed or not spent:
        return "research"
    await run.transcript.commit(Cut(resource=spent.resource, cause=spent.cause), str(spent), slot=_CUT_SLOT)
    return "write"


def _at_work(run: Run) -> list[Branch]:
    """A first page takes a search and a fetch, so a small budget must not go on everyone's searches."""
    active = run.notes.active()
    if run.notes.sources:
        return active
    nearest = sorted(active, key=lambda branch: not branch.leads)[: max(1, run.meter.turns_left() // 2)]
    return sorted(nearest, key=lambda branch: branch.id)


async def _turn(run: Run, branch: Branch) -> BudgetSpent | Draining | None:
    """What stops this researcher is returned, so that the others' calls in flight are not lost."""

    async def build(room: int) -> Request:
        return window.request(run.notes, branch, today=run.today, room=room)

    try:
        reply = await run.chat.ask("research", build)
    except (BudgetSpent, Draining) as stop:
        return stop
    turn = read_turn(reply, branch=branch.id, step=run.transcript.step, used_ids=run.notes.call_ids)
    who = f"researcher {branch.id + 1}" if branch.question else "the model"
    did = f"called {', '.join(call.name for call in turn.calls)}" if turn.calls else "called no tool"
    await run.transcript.commit(turn, f"{who} {did}", slot=branch.id, tokens=reply.tokens)
    return None


def read_turn(reply: Reply, *, branch: int, step: int, used_ids: set[str]) -> Turn:
    """A turn that any server accepts back: unique ids, plain names, arguments that are an object."""
    asked, text = reply.calls, reply.text.strip()
    if not asked and (asked := [call for call in calls_in_text(text) if call.name in prompts.TOOLS]):
        text = ""
    elif not asked and (reply.cut_off or looks_like_a_call(text)):
        text = ""  # prose would mean that the model is done
    calls: list[Call] = []
    for n, call in enumerate(asked[:_MOST_CALLS]):
        # Parallel researchers cannot see each other's ids, so only the first may keep the server's.
        keeps_id = branch == 0 and re.fullmatch(r"[\w.:-]{1,64}", call.id) and not re.match(r"r\d", call.id)
        is_unused = call.id not in used_ids and all(call.id != other.id for other in calls)
        calls.append(
            Call(
                id=call.id if keeps_id and is_unused else f"r{step:06d}{branch}{n}",  # Mistral wants nine
                name=re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed",
                arguments=_arguments(call),
                echo=call.echo,
            )
        )
    return Turn(branch=branch, text=text[:_MOST_TEXT], calls=calls, echo=reply.echo)


def _arguments(call: ToolCall) -> dict[str, str]:
    kept = {}
    for name, limit in _ARGUMENTS.get(call.name, {}).items():
        value = (call.arguments or {}).get(name)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str | int | float) and (text := one_line(str(value), limit)):
            kept[name] = text
    return kept
