"""The start of a run: the question, the plan and its approval."""

import re

from langgraph.types import interrupt

from research_core.api.status import Stage
from research_core.text import one_line
from research_runner.agent import prompts
from research_runner.agent.sources import by_relevance
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent
from research_runner.journal.entries import Call, Plan, Question, Reopening
from research_runner.journal.journal import Journal, Record
from research_runner.model.json_repair import json_in
from research_runner.model.messages import Message
from research_runner.model.model import Model
from research_runner.ownership import Ownership
from research_runner.tools.fetch_url import FetchUrl

_MOST_QUESTIONS = 5
_MOST_RECALLED = 10
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", re.MULTILINE)


async def begin(task: Assignment, journal: Journal, ownership: Ownership) -> Stage:
    known, urls = journal.known, task.urls(in_prompt=False)
    is_new = known.prompt != task.prompt
    if is_new:
        urls += [source.url for source in by_relevance(known, task.prompt)[:_MOST_RECALLED]]
        question = Question(thread=task.thread_id, prompt=task.prompt, calls=_fetches(journal.step, urls))
        await journal.add("begin", question, f"question: {task.prompt}")
    else:
        # A run that read nothing tries the task's pages again: the model is not told their URLs.
        tried = known.shared.tried if known.sources else set()
        asked = tried | {call.arguments.get("url") for _, call in known.open_calls.values()}
        calls = _fetches(journal.step, [url for url in urls if url not in asked])
        await journal.add("begin", Reopening(thread=task.thread_id, calls=calls), "went back into research")
    earlier_plan = None if is_new else known.plan
    if task.brief.depth == "deep":
        needs_plan = not (earlier_plan and earlier_plan.parallel)
    else:
        needs_plan = not earlier_plan and ownership.spec.approval != "NotRequired"
    return "plan" if needs_plan else _after_plan(ownership)


async def plan(task: Assignment, journal: Journal, ownership: Ownership, model: Model) -> Stage:
    async def make() -> Record[Plan]:
        asked = prompts.question(task.prompt, earlier=journal.known.earlier_prompt)
        messages = [Message("system", prompts.planner(task.today)), Message("user", asked)]
        try:
            reply = await model.complete(messages, purpose="plan")
            questions, tokens = read_plan(reply.text), reply.tokens
        except BudgetSpent:
            questions, tokens = [], 0
        entry = Plan(questions=questions or [one_line(task.prompt)], parallel=task.brief.depth == "deep")
        return Record(entry, f"planned: {' | '.join(entry.questions)}", tokens)

    await journal.once("plan", make)
    return _after_plan(ownership)


async def approval(journal: Journal, ownership: Ownership) -> Stage:
    # The next attempt runs this node again, and passes once the task is approved.
    if (await ownership.confirm()).approval == "Required":
        interrupt(journal.known.plan and journal.known.plan.questions)
    return "research"


def read_plan(text: str) -> list[str]:
    """The sub-questions in a reply: from its JSON, or else from its list."""
    found: list[str] = []
    for value in json_in(text):
        for items in value.values() if isinstance(value, dict) else [value]:
            if isinstance(items, list) and not found:
                items = [item.get("question") if isinstance(item, dict) else item for item in items]
                found = [item for item in items if isinstance(item, str)]
    lines = (one_line(question) for question in found or _LIST_ITEM.findall(text))
    return list(dict.fromkeys(filter(None, lines)))[:_MOST_QUESTIONS]


def _after_plan(ownership: Ownership) -> Stage:
    return "approval" if ownership.spec.approval == "Required" else "research"


def _fetches(step: int, urls: list[str]) -> list[Call]:
    return [
        Call(id=f"first-{step}-{n}", name=FetchUrl.spec.name, arguments={"url": url})
        for n, url in enumerate(dict.fromkeys(urls))
    ]
