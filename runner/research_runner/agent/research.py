"""A research step: each researcher that is still at work takes one turn."""

import asyncio
import re
from collections.abc import Collection, Sequence

from research_core.api.status import Stage
from research_core.text import one_line
from research_runner.agent import screening
from research_runner.agent.history import History, TurnRequest
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, Draining
from research_runner.journal.entries import BudgetStop, Call, Turn
from research_runner.journal.fold import Knowledge, Researcher
from research_runner.journal.journal import Journal, Record
from research_runner.journal.learned import server_id
from research_runner.model.messages import Reply, ToolCall, ToolSpec
from research_runner.model.model import Model
from research_runner.model.text_calls import (
    argument_in,
    calls_in_text,
    looks_like_a_call,
    spec_named,
    without_calls,
)
from research_runner.tools.registry import Toolbox

_MOST_CALLS = 10
_MOST_TEXT = 1000
_SERVER_ID = re.compile(r"(?!r\d{8})[\w.:-]{1,64}", re.ASCII)  # any that is well formed, and unlike ours


async def take_turns(task: Assignment, journal: Journal, model: Model, tools: Toolbox) -> Stage:
    known = journal.known
    if journal.in_step(BudgetStop) or not (known.open_calls or known.active()):
        return "write"
    if known.open_calls:
        return "research"

    async def take_turn(researcher: Researcher) -> BudgetSpent | Draining | None:
        """What stops this researcher is returned, so that the others' calls in flight are not lost."""
        try:
            await journal.once(
                f"turn/{researcher.id}", lambda: _turn(task, journal, model, tools, researcher)
            )
        except (BudgetSpent, Draining) as stop:
            return stop
        return None

    turns = [asyncio.ensure_future(take_turn(researcher)) for researcher in _at_work(known, model)]
    try:
        stops = [stop for stop in await asyncio.gather(*turns) if stop]
    finally:
        for turn in turns:
            turn.cancel()
    if draining := next((stop for stop in stops if isinstance(stop, Draining)), None):
        raise draining
    spent = next((stop for stop in stops if isinstance(stop, BudgetSpent)), None)
    if journal.in_step(Turn) or not spent:
        return "research"
    await journal.add("budget", BudgetStop(resource=spent.resource, cause=spent.cause), str(spent))
    return "write"


def _at_work(known: Knowledge, model: Model) -> list[Researcher]:
    """A first page takes a search and a fetch, so a small budget must not go on everyone's searches."""
    active = known.active()
    if known.sources:
        return active
    nearest = sorted(active, key=lambda researcher: not researcher.leads)[: max(1, model.turns_left() // 2)]
    return sorted(nearest, key=lambda researcher: researcher.id)


def _offered(known: Knowledge, researcher: Researcher, tools: Toolbox) -> list[ToolSpec]:
    """After a wasted turn, fewer tools steer the model; some servers ignore tool_choice."""
    # Other tools would make the request another than the one that its reasoning followed.
    if not researcher.idle_turns or any(exchange.turn.has_reasoning for exchange in researcher.exchanges):
        return tools.specs()
    offered = tools.specs("read" if researcher.leads else "search")
    return offered + tools.specs("finish") if known.has_read(researcher) else offered


async def _turn(
    task: Assignment, journal: Journal, model: Model, tools: Toolbox, researcher: Researcher
) -> Record[Turn]:
    known = journal.known

    async def build(room: int, withheld: Collection[str]) -> TurnRequest:
        history = History(known, researcher, task.today, tools.specs(), withheld, room)
        return history.request(_offered(known, researcher, tools), server=server_id(model.settings))

    request, reply = await screening.complete(task, journal, model, build, purpose="research")
    turn = read_turn(reply, researcher, step=journal.step, specs=tools.specs())
    turn = turn.model_copy(update={"history_from": request.history_from, "request_hash": request.hash})
    who = f"researcher {researcher.id + 1}" if researcher.question else "the model"
    did = f"called {', '.join(call.name for call in turn.calls)}" if turn.calls else "called no tool"
    return Record(turn, f"{who} {did}", reply.tokens)


def read_turn(reply: Reply, researcher: Researcher, *, step: int, specs: Sequence[ToolSpec]) -> Turn:
    """A turn that any server accepts back: unique ids, plain names, arguments that are an object."""
    asked, text = reply.calls, reply.text.strip()
    if not asked and (asked := calls_in_text(text, specs)):
        text = ""
    elif not asked and (reply.cut_off or looks_like_a_call(text, specs) or without_calls(text) != text):
        text = ""  # prose would mean that the model is done
    used_ids = {call.server_id or call.id for it in researcher.exchanges for call in it.turn.calls}
    calls = []
    for n, call in enumerate(asked[:_MOST_CALLS]):
        spec = spec_named(call.name, specs)
        keeps_id = _SERVER_ID.fullmatch(call.id) and call.id not in used_ids
        used_ids.add(call.id)
        calls.append(
            Call(
                id=f"r{step:06d}{researcher.id}{n}",  # Mistral accepts only call ids of nine characters.
                server_id=call.id if keeps_id else None,
                name=spec.name if spec else re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed",
                arguments=_arguments(call, spec) if spec else {},
                provider_fields=dict(call.provider_fields),
            )
        )
    return Turn(
        researcher=researcher.id,
        text=without_calls(text).strip()[:_MOST_TEXT],
        calls=calls,
        provider_fields=dict(reply.provider_fields),
        refusal=one_line(reply.refusal),
        cut_off=reply.cut_off,
    )


def _arguments(call: ToolCall, spec: ToolSpec) -> dict[str, str]:
    kept = {}
    for name, parameter in spec.parameters.items():
        value = call.arguments.get(name)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str | int | float):
            kept[name] = one_line(argument_in(str(value)), parameter.longest)
    return {name: text for name, text in kept.items() if text}
