"""The agent's whole flow.

begin ─▶ [plan ─▶ approval] ─▶ research ⇄ tool ─▶ write ─▶ check ─▶ [revise ─▶ check] ─▶ publish
"""

from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from research_core.api.status import Stage
from research_runner.agent import checking, planning, publishing, research, tool_calls, writing
from research_runner.agent.run import Run
from research_runner.agent.state import State

Node = Callable[[Run], Awaitable[Stage]]

# Each node does its work and names the next stage.
NODES: dict[str, tuple[Node, list[str]]] = {
    "begin": (planning.begin, ["plan", "approval", "research"]),
    "plan": (planning.plan, ["approval", "research"]),
    "approval": (planning.approval, ["research"]),
    "research": (research.take_turns, ["tool", "research", "write"]),
    "write": (writing.write, ["check"]),
    "check": (checking.check, ["revise", "publish"]),
    "revise": (checking.revise, ["check"]),
    "publish": (publishing.publish, [END]),
}


class ToolTask(TypedDict):
    slot: int
    call: str


def build(run: Run) -> StateGraph[State]:
    def step(node: Node) -> Any:
        async def take(state: State, config: RunnableConfig) -> State:
            number = config["metadata"]["langgraph_step"]
            run.transcript.advance(number)
            stage = await node(run)
            run.transcript.advance(number + 1)
            return {"stage": stage, "steps": run.notes.steps, **tool_calls.counts(run)}

        return take

    async def tool(state: ToolTask, config: RunnableConfig) -> State:
        run.transcript.advance(config["metadata"]["langgraph_step"])
        await tool_calls.answer(run, state["call"], state["slot"])
        return tool_calls.counts(run)

    async def route(state: State) -> str | list[Send]:
        if state["stage"] == "research" and run.notes.open_calls:
            # One Send a call makes each call a durable step of its own.
            return [Send("tool", ToolTask(slot=n, call=call)) for n, call in enumerate(run.notes.open_calls)]
        return END if state["stage"] == "done" else state["stage"]

    graph = StateGraph(State)
    graph.add_edge(START, "begin")
    for name, (node, successors) in NODES.items():
        graph.add_node(name, step(node))
        graph.add_conditional_edges(name, route, successors)
    graph.add_node("tool", tool, input_schema=ToolTask)
    graph.add_edge("tool", "research")
    return graph
