"""The start of a run: the question, the plan and its approval."""

import re

from langgraph.types import interrupt

from research_core.api.status import Stage
from research_core.text import one_line
from research_runner.agent import prompts
from research_runner.agent.entries import Call, Plan, Question, Reopening
from research_runner.agent.run import Run
from research_runner.agent.sources import by_relevance, task_urls
from research_runner.errors import BudgetSpent
from research_runner.model.replies import json_in
from research_runner.model.request import Request, message

_MOST_QUESTIONS = 5
_MOST_RECALLED = 10
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", re.MULTILINE)


async def begin(run: Run) -> Stage:
    notes, thread = run.notes, run.hold.fence.thread_id
    is_new = notes.prompt != run.prompt
    if not run.transcript.current:
        urls = task_urls(run.brief, in_prompt=False)
        if is_new:
            urls += [source.url for source in by_relevance(notes, run.prompt)[:_MOST_RECALLED]]
            entry = Question(thread=thread, prompt=run.prompt, calls=_fetches(run, urls))
            await run.transcript.commit(entry, f"question: {run.prompt}")
        else:
            # A run that read nothing tries the task's pages again: the model is not told their URLs.
            tried = notes.shared.tried if notes.sources else set()
            asked = tried | {call.arguments.get("url") for _, call in notes.open_calls.values()}
            calls = _fetches(run, [url for url in urls if url not in asked])
            await run.transcript.commit(Reopening(thread=thread, calls=calls), "went back into research")
    known = None if is_new else notes.plan
    if run.brief.depth == "deep":
        needs_plan = not (known and known.parallel)
    else:
        needs_plan = not known and run.hold.orders.approval != "NotRequired"
    return "plan" if needs_plan else _after_plan(run)


async def plan(run: Run) -> Stage:
    async def build(room: int) -> Request:
        earlier = run.notes.earlier_prompt
        asked = prompts.question(run.prompt, earlier=earlier and one_line(earlier))
        return Request([message("system", prompts.planner(run.today)), message("user", asked)])

    if not run.transcript.current:
        try:
            reply = await run.chat.ask("plan", build)
            questions, tokens = read_plan(reply.text), reply.tokens
        except BudgetSpent:
            questions, tokens = [], 0
        entry = Plan(questions=questions or [one_line(run.prompt)], parallel=run.brief.depth == "deep")
        await run.transcript.commit(entry, f"planned: {' | '.join(entry.questions)}", tokens=tokens)
    return _after_plan(run)


async def approval(run: Run) -> Stage:
    # The next attempt runs this node again, and passes once the task is approved.
    if (await run.hold.confirm()).approval == "Required":
        interrupt(run.notes.plan and run.notes.plan.questions)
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


def _after_plan(run: Run) -> Stage:
    return "approval" if run.hold.orders.approval == "Required" else "research"


def _fetches(run: Run, urls: list[str]) -> list[Call]:
    return [
        Call(id=f"first-{run.transcript.step}-{n}", name="fetch_url", arguments={"url": url})
        for n, url in enumerate(dict.fromkeys(urls))
    ]
