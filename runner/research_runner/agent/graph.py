"""The agent's whole flow. Each stage is given the seams that it uses, does its work and names the next.

begin ─▶ [plan ─▶ approval] ─▶ research ⇄ tool ─▶ write ─▶ check ─▶ [revise ─▶ check] ─▶ publish

The names of the nodes are in saved checkpoints, so they cannot change.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from research_core.api.status import Stage
from research_runner.agent import check, mend, plan, publish, research, write
from research_runner.agent.drafts import Drafts
from research_runner.agent.seams import Seams
from research_runner.agent.state import GraphState, counts
from research_runner.agent.tool_calls import ToolCalls
from research_runner.assignment import Assignment

Node = Callable[[], Awaitable[Stage]]


class ToolTask(TypedDict):
    call: str


def build(task: Assignment, seams: Seams) -> StateGraph[GraphState]:
    journal, models, tools, ownership = seams.journal, seams.models, seams.tools, seams.ownership
    drafts = Drafts(journal)
    checks = check.Checks(journal, drafts)
    writer = write.Writer(task, journal, models.write, drafts, tools.specs())
    calls = ToolCalls(task, journal, tools, seams.meter, ownership, models.research)

    # Each node, and the nodes that may follow it.
    nodes: dict[str, tuple[Node, list[str]]] = {
        "begin": (partial(plan.begin, task, journal, ownership), ["plan", "approval", "research"]),
        "plan": (partial(plan.plan, task, journal, ownership, models.research), ["approval", "research"]),
        "approval": (partial(plan.approval, journal, ownership), ["research"]),
        "research": (
            partial(research.take_turns, task, journal, models.research, tools),
            ["tool", "research", "write"],
        ),
        "write": (partial(write.write, writer, tools), ["check"]),
        "check": (partial(check.check, journal, checks, models.judge), ["revise", "publish"]),
        "revise": (partial(mend.mend, journal, checks, writer), ["check"]),
        "publish": (partial(publish.publish, task, journal, checks, ownership), [END]),
    }

    def step(node: Node) -> Any:
        async def take(state: GraphState, config: RunnableConfig) -> GraphState:
            number = config["metadata"]["langgraph_step"]
            journal.advance(number)
            stage = await node()
            journal.advance(number + 1)
            return {"stage": stage, "steps": journal.known.turns, **counts(journal)}

        return take

    async def tool(state: ToolTask, config: RunnableConfig) -> GraphState:
        journal.advance(config["metadata"]["langgraph_step"])
        await calls.answer(state["call"])
        return counts(journal)

    async def route(state: GraphState) -> str | list[Send]:
        if state["stage"] == "research" and journal.known.open_calls:
            # One Send a call makes each call durable by itself.
            return [Send("tool", ToolTask(call=call)) for call in journal.known.open_calls]
        return END if state["stage"] == "done" else state["stage"]

    graph = StateGraph(GraphState)
    graph.add_edge(START, "begin")
    for name, (node, successors) in nodes.items():
        graph.add_node(name, step(node))
        graph.add_conditional_edges(name, route, successors)
    graph.add_node("tool", tool, input_schema=ToolTask)
    graph.add_edge("tool", "research")
    return graph
