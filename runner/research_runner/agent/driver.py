"""Run the graph on a thread: from the start, from its last checkpoint, or anew after a fork."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.base import id as ids
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.constants import START
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl

from research_core.api.reasons import Reason
from research_core.store.database import SCHEMA
from research_core.store.thread.report import Report
from research_core.store.transactions import Scope
from research_runner.agent import graph, state
from research_runner.agent.seams import Seams
from research_runner.assignment import Assignment
from research_runner.checkpoints import AsyncResilientPostgresSaver
from research_runner.errors import Draining
from research_runner.journal.postgres import PostgresStorage
from research_runner.wording import counted

log = logging.getLogger(__name__)

T = TypeVar("T")


class Checkpoints(AsyncResilientPostgresSaver):
    """A thread's checkpoints on Postgres, each brought up to today's format as it is read."""

    def __init__(self, storage: PostgresStorage) -> None:
        super().__init__(
            storage.database.pool,
            schema=SCHEMA,
            fence=storage.fence,
            serde=JsonPlusSerializer(allowed_msgpack_modules=None),  # plain types only
        )
        self._database = storage.database

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if saved := await super().aget_tuple(config):
            saved.checkpoint["channel_values"] = state.upgrade(saved.checkpoint["channel_values"])
            _number_next_after(saved.checkpoint["id"])
        return saved

    async def _run(self, scope: Scope, operation: Callable[[AsyncPostgresSaver], Awaitable[T]]) -> T:
        """In turn with the runner's other transactions, since all share one connection."""
        return await self._database.run(
            lambda conn: operation(AsyncPostgresSaver(conn, serde=self.serde)),
            fence=scope.fence,
            schema=scope.schema,
            repeatable_read=scope.repeatable_read,
        )


def _number_next_after(checkpoint_id: str) -> None:
    """The latest checkpoint is the one with the highest id, and LangGraph makes ids from this node's clock.

    On a node that is behind the last one, new checkpoints would pass for older ones. LangGraph keeps its
    ids rising within one process only, and has no public way to tell it where the last process ended.
    """
    latest = max(ids._last_v6_timestamp or 0, ids.UUID(checkpoint_id).time)
    ids._last_v6_timestamp = latest  # type: ignore[assignment]


async def drive(
    task: Assignment, seams: Seams, checkpoints: BaseCheckpointSaver[Any], *, name: str, reopen: bool
) -> Report | None:
    """The report, or None while the plan awaits approval. `reopen` gives an ended run another chance."""
    config: RunnableConfig = {
        "configurable": {"thread_id": task.thread_id},
        "run_name": name,
        "recursion_limit": 10**6,  # the budget ends a run
    }
    saved = await checkpoints.aget_tuple(config)
    values = saved.checkpoint["channel_values"] if saved else {}
    values = values | values.get(START, {})  # an input that was saved and not yet applied
    # Any input starts at `begin`; only None resumes without repeating a call.
    start: Any = None
    is_another_task = values.get("thread") != task.thread_id or _was_edited(task, values)
    if is_another_task or (reopen and await _deserves_more(seams, values)):
        start = state.GraphState(version=state.VERSION, thread=task.thread_id, brief=task.fingerprint)
        # While the stage is `plan`, the operator still takes edits.
        may_plan = task.brief.depth == "deep" or seams.ownership.spec.approval != "NotRequired"
        start["stage"], start["steps"] = "plan" if may_plan else "research", 0
        start["searches"], start["pages"] = values.get("searches", 0), values.get("pages", 0)
    elif values["stage"] != "done":
        log.info("resuming at the %s stage, after %s", values["stage"], counted(values["steps"], "turn"))
    control = RunControl()
    stopping = asyncio.create_task(seams.ownership.stopping.wait())
    stopping.add_done_callback(lambda _: control.request_drain())
    async with graph.build(task, seams) as built:
        try:
            compiled = built.compile(checkpointer=checkpoints)
            ended = await compiled.ainvoke(start, config, durability="sync", control=control)
        except GraphDrained:
            raise Draining from None
        finally:
            stopping.cancel()
    return await seams.journal.report() if ended["stage"] == "done" else None


def _was_edited(task: Assignment, values: dict[str, Any]) -> bool:
    if "brief" not in values:  # release 0.1.0 kept none, so a task that it left waiting may have been
        return bool(values["stage"] == "approval")
    return bool(values["stage"] != "done" and values["brief"] != task.fingerprint)


async def _deserves_more(seams: Seams, values: dict[str, Any]) -> bool:
    """The run found nothing, or it was cut short and its budget has risen since."""
    if values["stage"] == "write":
        return not values["pages"]
    done = await seams.journal.report() if values["stage"] == "done" else None
    if not done or done.reason != Reason.BUDGET_EXHAUSTED:
        return False
    budget = seams.ownership.spec.budget
    return bool(budget.over(done.budget)) or (budget.cost is None and done.budget.cost is not None)
