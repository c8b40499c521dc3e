"""Run the graph on a thread: from the start, from its last checkpoint, or anew after a fork."""

import asyncio
import logging
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import START
from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl

from research_core.api.reasons import Reason
from research_core.store.thread.report import Report
from research_core.text import counted
from research_runner.agent import graph, state
from research_runner.agent.seams import Seams
from research_runner.assignment import Assignment
from research_runner.errors import Draining

log = logging.getLogger(__name__)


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
