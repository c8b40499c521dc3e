"""The agent's whole flow. Each stage is given the seams that it uses, does its work and names the next.

begin ─▶ [plan ─▶ approval] ─▶ research ─▶ [review] ─▶ write ─▶ check ─▶ [revise ─▶ check] ─▶ publish
                                  ▲── gaps ───┘

The names of the nodes are in saved checkpoints, so they cannot change. A refresh or a reissue takes the same
path with stages of its own, in `refreshing/stages.py`.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import cache, partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph

from research_core.api.status import Stage
from research_runner.agent import begin, check, mend, plan, problems, publish, review, write
from research_runner.agent.attaching import Attaching
from research_runner.agent.research import Research
from research_runner.agent.researching.excerpts import Excerpts
from research_runner.agent.researching.reads import Reads
from research_runner.agent.researching.saving import Saving
from research_runner.agent.researching.tool_calls import ToolCalls
from research_runner.agent.researching.turns import Turns
from research_runner.agent.seams import Seams
from research_runner.agent.state import GraphState
from research_runner.agent.writing.drafts import Drafts
from research_runner.agent.writing.writer import Writer
from research_runner.assignment import Assignment
from research_runner.journal.journal import Journal

Node = Callable[[], Awaitable[Stage]]


@asynccontextmanager
async def build(task: Assignment, seams: Seams) -> AsyncIterator[StateGraph[GraphState]]:
    journal, models, tools, meter = seams.journal, seams.models, seams.tools, seams.meter
    ownership, drafts, excerpts = seams.ownership, Drafts(journal), Excerpts(journal)
    checks = check.Checks(journal, drafts)
    writer = Writer(task, journal, models.write, drafts, tools.specs)
    turns = Turns(task, journal, models.research, meter, tools, excerpts)
    reads = Reads(task, journal, tools, meter, models.research, excerpts)
    calls = ToolCalls(journal, tools, meter, ownership, reads, Saving(task, journal))
    attaching = Attaching(task, journal, seams.fetcher, meter, ownership)
    research = Research(journal, turns, calls, ownership.stopping)

    # Each node, and the nodes that may follow it.
    nodes: dict[str, tuple[Node, list[str]]] = {
        "begin": (
            partial(begin.begin, task, journal, ownership, attaching, tools),
            ["plan", "approval", "research", "write"],
        ),
        "plan": (partial(plan.plan, task, journal, ownership, models.research), ["approval", "research"]),
        "approval": (partial(plan.approval, journal, ownership), ["research"]),
        "research": (research.step, ["research", "review", "write"]),
        "review": (partial(review.review, task, journal, models.research, meter), ["research", "write"]),
        "write": (partial(write.write, writer, tools), ["check"]),
        "check": (partial(check.check, journal, checks, models.judge), ["revise", "publish"]),
        "revise": (partial(mend.mend, checks, writer), ["check"]),
        "publish": (
            partial(publish.publish, task, journal, checks, ownership, has_judge=bool(models.judge)),
            [END],
        ),
    }

    @cache
    def refresh_nodes() -> dict[str, Node]:
        # Imported here, because other tasks start sooner without it.
        from research_runner.agent.refreshing.stages import RefreshStages

        refresh = RefreshStages(task, seams, calls, writer, checks)
        return {
            "research": refresh.research,
            "write": refresh.write,
            "check": refresh.check,
            "revise": refresh.revise,
            "publish": refresh.publish,
        }

    async def run(name: str) -> Stage:
        replaced = refresh_nodes() if journal.known.refreshing else {}
        return await replaced.get(name, nodes[name][0])()

    async def route(state: GraphState) -> str:
        return END if state["stage"] == "done" else state["stage"]

    async def tool(state: GraphState) -> GraphState:
        """A checkpoint of release 0.1.0 may send tool calls here. Research answers those still open."""
        return {}

    graph = StateGraph(GraphState)
    graph.add_edge(START, "begin")
    for name, (_, successors) in nodes.items():
        graph.add_node(name, _step(partial(run, name), task, journal))
        graph.add_conditional_edges(name, route, successors)
    graph.add_node("tool", tool).add_edge("tool", "research")
    async with aclosing(tools), research:
        yield graph


def _step(node: Node, task: Assignment, journal: Journal) -> Any:
    async def take(state: GraphState, config: RunnableConfig) -> GraphState:
        number, known = config["metadata"]["langgraph_step"], journal.known
        await journal.advance(number)
        if config["metadata"]["langgraph_node"] != "begin":  # `begin` has yet to read the task's files
            await problems.record(task, journal)
        stage = await node()
        await journal.advance(number + 1)
        return {
            "stage": stage,
            "steps": known.turns,
            "searches": len(known.queries),
            "pages": known.pages,
        }

    return take
