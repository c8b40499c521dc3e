"""A researcher's turn: one request, and its reply made fit to be stored and sent back."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from research_core.text import one_line
from research_runner.agent import question, screening
from research_runner.agent.researching import arguments
from research_runner.agent.researching.allowance import allowance_of
from research_runner.agent.researching.answers import Answers
from research_runner.agent.researching.excerpts import Excerpts
from research_runner.agent.researching.history import History, TurnRequest
from research_runner.assignment import Assignment
from research_runner.journal.calls import Call
from research_runner.journal.entries import Turn
from research_runner.journal.journal import Journal, Record
from research_runner.journal.learned import server_id
from research_runner.journal.researcher import Researcher
from research_runner.model.messages import Reply, ToolCall, ToolSpec
from research_runner.model.meter import Meter
from research_runner.model.model import Model
from research_runner.model.text_calls import (
    calls_in_text,
    looks_like_a_call,
    spec_named,
    without_calls,
)
from research_runner.tools.registry import Toolbox
from research_runner.tools.write_report import LONGEST_NOTES

_MOST_CALLS = 10
_LONGEST_REMARK = 1000
_EARLY_TURN = 2500  # tokens that a turn before the first page takes, with some to spare
_SERVER_ID = re.compile(
    r"(?![rt]\d{8})[\w.:-]{1,64}", re.ASCII
)  # well formed, and never the same as one of our own ids


@dataclass(frozen=True)
class Turns:
    task: Assignment
    journal: Journal
    model: Model
    meter: Meter
    tools: Toolbox
    excerpts: Excerpts

    def affordable(self) -> list[Researcher]:
        """The researchers that may take a turn.

        Until a page has been read, a small budget goes to only a few, so that it is not all spent on
        searches.
        """
        known = self.journal.known
        if known.pages:
            return known.active()
        turns = min(self.meter.steps_left(), self.model.affordable("research") // _EARLY_TURN)
        return sorted(known.active(), key=lambda researcher: not researcher.leads)[: max(1, turns // 2)]

    async def take(self, researcher: Researcher) -> None:
        await self.journal.once(f"turn/{researcher.id}", partial(self._turn, researcher))

    async def _turn(self, researcher: Researcher) -> Record[Turn]:
        task, known, model, specs = self.task, self.journal.known, self.model, self.tools.specs()
        read = [*known.first_reads, *(it for e in researcher.exchanges for it in e.excerpts)]
        await self.excerpts.load(read)
        # Pages link to what the task excludes, and an earlier task's searches may have listed it.
        excluded = set(filter(task.domains.excludes, known.offered.union(*(it.links for it in read))))

        async def build(room: int, withheld: Collection[str]) -> TurnRequest:
            allowance = replace(allowance_of(researcher, known, self.meter, model), room=room)
            answers = Answers(researcher, self.excerpts, {*withheld, *excluded})
            asked = question.asked(task, known, part=researcher.question)
            history = History(known, answers, asked, task.today, specs, allowance)
            request = history.request(self._offered(researcher), server=server_id(model.settings))
            return replace(request, messages=[arguments.as_given(it, specs) for it in request.messages])

        request, reply = await screening.complete(task, self.journal, model, build, purpose="research")
        turn = read_turn(reply, request, researcher, specs, has_read=known.has_read(researcher))
        who = f"researcher {researcher.id + 1}" if researcher.question else "the model"
        did = ["took notes"] * bool(turn.text and turn.reminder == "notes")
        did += [f"called {', '.join(call.name for call in turn.calls)}"] * bool(turn.calls)
        return Record(turn, f"{who} {' and '.join(did) or 'called no tool'}", reply.tokens)

    def _offered(self, researcher: Researcher) -> list[ToolSpec]:
        """The tools to offer. After a wasted turn there are fewer, since some servers ignore tool_choice."""
        tools = self.tools
        # Signed reasoning is valid only after the same request, so its tools must not change.
        if not researcher.idle_turns or any(exchange.turn.has_reasoning for exchange in researcher.exchanges):
            return tools.specs()
        offered = tools.specs("read" if researcher.leads else "search")
        if not researcher.leads:  # a server's tool may need no search to come before it
            offered += [it for it in tools.specs("read") if (tool := tools.get(it.name)) and tool.server]
        offered = offered or tools.specs("search", "read")
        return offered + tools.specs("finish") if self.journal.known.has_read(researcher) else offered


def read_turn(
    reply: Reply, request: TurnRequest, researcher: Researcher, specs: Sequence[ToolSpec], *, has_read: bool
) -> Turn:
    asked, text = reply.calls, reply.text.strip()
    gives_notes = request.reminder == "notes"
    if not asked and (asked := calls_in_text(text, specs)):
        text = text if gives_notes and not looks_like_a_call(text, specs) else ""
    elif not asked and not gives_notes:
        is_broken = reply.cut_off or looks_like_a_call(text, specs) or without_calls(text) != text
        text = "" if is_broken else text  # prose would mean that the model is done
    is_notes = gives_notes or (has_read and not asked)
    return Turn(
        researcher=researcher.id,
        text=without_calls(text).strip()[: LONGEST_NOTES if is_notes else _LONGEST_REMARK],
        calls=_calls(asked[:_MOST_CALLS], researcher, specs),
        provider_fields=dict(reply.provider_fields),
        history_from=request.history_from,
        request_hash=request.hash,
        reminder=request.reminder,
        request_size=request.tokens,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        refusal=one_line(reply.refusal),
        cut_off=reply.cut_off,
    )


def _calls(asked: Sequence[ToolCall], researcher: Researcher, specs: Sequence[ToolSpec]) -> list[Call]:
    """The calls in a form that any server accepts back: unique ids, plain names and object arguments."""
    used_ids = {call.server_id or call.id for it in researcher.exchanges for call in it.turn.calls}
    calls = []
    for n, call in enumerate(asked):
        spec = spec_named(call.name, specs)
        keeps_id = _SERVER_ID.fullmatch(call.id) and call.id not in used_ids
        used_ids.add(call.id)
        calls.append(
            Call(
                # Mistral accepts only call ids of nine characters.
                id=f"t{researcher.id:02d}{len(researcher.exchanges):05d}{n}",
                server_id=call.id if keeps_id else None,
                name=spec.name if spec else re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed",
                arguments=arguments.to_store(call, spec) if spec else {},
                provider_fields=dict(call.provider_fields),
            )
        )
    return calls
