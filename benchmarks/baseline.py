"""What people run today: a model node, a ToolNode and the stock saver. It is the Job's whole program.

DATABASE_URL=… MODEL_URL=… SEARCH_URL=… THREAD=… PROMPT=… python baseline.py
"""

import os
import signal

import httpx
import trafilatura
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

web = httpx.Client()


@tool
def web_search(query: str) -> str:
    """Search the web."""
    found = web.get(f"{os.environ['SEARCH_URL']}/search", params={"q": query, "format": "json"}).json()
    return "\n".join(f"{hit['title']}\n{hit['url']}\n{hit['content']}" for hit in found["results"][:8])


@tool
def fetch_url(url: str) -> str:
    """Read a page."""
    return (trafilatura.extract(web.get(url).content, fast=True) or "")[:8000]


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: os._exit(143))  # as process 1, it would ignore an eviction
    tools = [web_search, fetch_url]
    model = ChatOpenAI(base_url=os.environ["MODEL_URL"], model="stand-in", api_key="none").bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    config = {"configurable": {"thread_id": os.environ["THREAD"]}, "recursion_limit": 10_000}
    start = {
        "messages": [
            ("system", "Research the question and write a cited report."),
            ("user", os.environ["PROMPT"]),
        ]
    }
    with PostgresSaver.from_conn_string(os.environ["DATABASE_URL"]) as saver:
        saver.setup()
        ended = graph.compile(checkpointer=saver).invoke(None if saver.get_tuple(config) else start, config)
    print(ended["messages"][-1].content)


if __name__ == "__main__":
    main()
