"""Run the graph on a thread: from the start, from its last checkpoint, or anew after a fork."""

import asyncio
import logging
import os
from datetime import date
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.constants import START
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl

from research_core.api.profile import RunnerProfile
from research_core.api.reasons import Reason
from research_core.api.task import Brief
from research_core.logs import hide
from research_core.store.database import SCHEMA
from research_core.store.thread import report
from research_runner.agent import graph, state
from research_runner.agent.run import Run
from research_runner.agent.transcript import Transcript
from research_runner.agent.wording import counted
from research_runner.checkpoints import AsyncResilientPostgresSaver
from research_runner.errors import Draining, RunFailed
from research_runner.hold import Hold
from research_runner.model.chat import Chat
from research_runner.model.client import Client
from research_runner.model.meter import Meter
from research_runner.tools.fetch import Fetcher
from research_runner.tools.search import SearchRefused, create_search
from research_runner.tools.urls import DomainRules

log = logging.getLogger(__name__)


class _Saver(AsyncResilientPostgresSaver):
    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if saved := await super().aget_tuple(config):
            saved.checkpoint["channel_values"] = state.upgrade(saved.checkpoint["channel_values"])
        return saved


async def assemble(
    profile: RunnerProfile, hold: Hold, brief: Brief, today: date, fetcher: Fetcher, domains: DomainRules
) -> Run:
    try:
        search = create_search(
            provider=profile.search.provider,
            url=profile.search.url,
            api_key=_key("SEARCH_API_KEY"),
            domains=domains,
            max_age=brief.sources.max_age if brief.sources else None,
        )
    except SearchRefused as refusal:
        raise RunFailed(Reason.SEARCH_REFUSED, str(refusal)) from None
    transcript = await Transcript.load(hold)
    meter = await Meter.open(hold, profile.model, has_pages=lambda: bool(transcript.notes.sources))
    return Run(
        brief=brief,
        profile=profile,
        today=today,
        hold=hold,
        transcript=transcript,
        meter=meter,
        chat=Chat(profile.model, Client(profile.model, _key("OPENAI_API_KEY")), meter, hold),
        search=search,
        fetcher=fetcher,
    )


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()  # a Secret made from a file ends in a newline
    hide(key)
    return key or None


async def drive(run: Run, *, name: str, reopen: bool) -> report.Report | None:
    """The report, or None while the plan awaits approval. `reopen` gives an ended run another chance."""
    database, fence = run.hold.database, run.hold.fence
    saver = _Saver(
        database.pool,
        deadline=database.policy.deadline,
        schema=SCHEMA,
        fence=fence,
        serde=JsonPlusSerializer(allowed_msgpack_modules=None),  # plain types only
    )
    config: RunnableConfig = {
        "configurable": {"thread_id": fence.thread_id},
        "run_name": name,
        "recursion_limit": 10**6,  # the budget ends a run
        "max_concurrency": 10,
    }
    saved = await saver.aget_tuple(config)
    values = saved.checkpoint["channel_values"] if saved else {}
    values = values | values.get(START, {})  # an input that was saved and not yet applied
    # Any input starts at `begin`; only None resumes without repeating a call.
    start: Any = None
    if values.get("thread") != fence.thread_id or (reopen and await _deserves_more(run, values)):
        start = state.State(
            version=state.VERSION, thread=fence.thread_id, stage="research", steps=0, searches=0, pages=0
        )
    elif values["stage"] != "done":
        log.info("resuming at the %s stage, after %s", values["stage"], counted(values["steps"], "turn"))
    control = RunControl()
    stopping = asyncio.create_task(run.hold.stopping.wait())
    stopping.add_done_callback(lambda _: control.request_drain())
    try:
        compiled = graph.build(run).compile(checkpointer=saver)
        ended = await compiled.ainvoke(start, config, durability="sync", control=control)
    except GraphDrained:
        raise Draining from None
    finally:
        stopping.cancel()
    if ended["stage"] != "done":
        return None
    # Once the operator has seen the last checkpoint, this task's login may be gone.
    return run.report or await report.load(database, fence.thread_id)


async def _deserves_more(run: Run, values: dict[str, Any]) -> bool:
    """The run found nothing, or it was cut short and its budget has risen since."""
    if values["stage"] == "write":
        return not values["pages"]
    done = (
        await report.load(run.hold.database, run.hold.fence.thread_id) if values["stage"] == "done" else None
    )
    if not done or done.reason != Reason.BUDGET_EXHAUSTED:
        return False
    budget = run.hold.orders.budget
    return bool(budget.over(done.budget)) or (budget.cost is None and done.budget.cost is not None)
