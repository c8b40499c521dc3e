"""The plan, the user's edits of it, and its approval."""

import re
from typing import Any

from langgraph.types import interrupt

from research_core.api.status import Stage
from research_core.api.task import PlanEdit
from research_core.text import one_line
from research_runner.agent import question
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, Draining, RunFailed
from research_runner.journal.entries import Plan
from research_runner.journal.journal import Journal, Record
from research_runner.model.json_repair import json_in
from research_runner.model.messages import Message, Reply, Request
from research_runner.model.model import Model
from research_runner.model.size import shorten
from research_runner.ownership import Ownership
from research_runner.prompts import planning as prompts
from research_runner.prompts import quoting

_MOST_QUESTIONS, _MOST_ASSUMPTIONS, _MOST_HEADINGS = 5, 6, 30
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", re.MULTILINE)
_OTHER_KEYS = ("assumptions", "outline")


def is_needed(task: Assignment, earlier: Plan | None, ownership: Ownership) -> bool:
    is_deep = task.brief.depth == "deep"
    if earlier:
        return earlier.edit != task.plan_edit or (is_deep and not earlier.parallel)
    return is_deep or task.plan_edit != PlanEdit() or ownership.spec.approval != "NotRequired"


def after(ownership: Ownership) -> Stage:
    """The stage that follows planning."""
    return "approval" if ownership.spec.approval == "Required" else "research"


async def plan(task: Assignment, journal: Journal, ownership: Ownership, model: Model) -> Stage:
    earlier, edit = journal.known.plan, task.plan_edit

    async def make() -> Record[Plan]:
        if edit.questions:
            questions = [line for line in dict.fromkeys(one_line(it, 500) for it in edit.questions) if line]
            proposed = (earlier or _bare(task)).model_copy(update={"questions": questions})
            why, spent = "Its questions are all blank.", 0
        else:
            proposed, why, spent = await _ask(task, journal, model)
        is_refused = not proposed.questions and edit != PlanEdit()
        entry = (proposed if proposed.questions else earlier or _bare(task)).model_copy(
            update={"parallel": task.brief.depth == "deep", "edit": edit, "refusal": why * is_refused}
        )
        did = f"kept the plan. {why}" if is_refused else f"planned: {' | '.join(entry.questions)}"
        return Record(entry, did, spent)

    await journal.once("plan", make)
    return after(ownership)


async def approval(journal: Journal, ownership: Ownership) -> Stage:
    # The next attempt runs this node again, and passes once the task is approved.
    if (await ownership.confirm()).approval == "Required":
        interrupt(journal.known.plan and journal.known.plan.questions)
    if ownership.stopping.is_set():
        raise Draining  # the approval may have come with an edit, which only a new attempt reads
    return "research"


async def _ask(task: Assignment, journal: Journal, model: Model) -> tuple[Plan, str, int]:
    """The model's plan, why it has no questions if it has none, and the tokens spent."""
    known, guidance = journal.known, task.plan_edit.guidance.strip()

    async def build(room: int) -> Request:
        is_roomy = min(room, model.affordable("plan") // 2) >= quoting.ROOMY
        own = question.own_sources(task, known)
        parts = [
            quoting.question(task.prompt, earlier=known.earlier_prompt, guidance=guidance, own_sources=own)
        ]
        if not task.uses_web(known.library):
            parts.append(prompts.WITHOUT_THE_WEB)
        if known.earlier_report:
            parts.append(quoting.earlier_report(shorten(known.earlier_report, room // 4)))
        if task.brief.outline:
            parts.append(prompts.fixed_outline(task.brief.outline))
        if known.plan and guidance:
            parts.append(prompts.replanning(known.plan.questions, known.plan.outline))
        system = prompts.planner(task.today, is_roomy=is_roomy)
        return Request([Message("system", system), Message("user", "\n\n".join(parts))])

    reply, why = Reply(""), "The model's reply held no plan."
    try:
        reply = await model.complete_fitted(build, purpose="plan")
    except BudgetSpent as spent:
        why = f"The {spent.resource} budget leaves nothing for a new plan."
    except RunFailed as failure:
        if not known.plan:
            raise
        why = failure.message  # the user can still approve the plan that stands
    return read_plan(reply.text), why, reply.tokens


def _bare(task: Assignment) -> Plan:
    """A plan whose only question is the prompt."""
    return Plan(questions=[one_line(task.prompt)], parallel=False)


def read_plan(text: str) -> Plan:
    """Read the questions from a reply's JSON, under any key, or else from a list in its text."""
    found = texts_under(text, "questions", 500)
    for value in json_in(text):
        lists = [value[it] for it in value if it not in _OTHER_KEYS] if isinstance(value, dict) else [value]
        found = found or next(filter(None, (_texts(items, 500) for items in lists)), [])
    headings = (heading.lstrip("# ") for heading in texts_under(text, "outline", 200))
    return Plan(
        questions=(found or _texts(_LIST_ITEM.findall(text), 500))[:_MOST_QUESTIONS],
        assumptions=texts_under(text, "assumptions", 300)[:_MOST_ASSUMPTIONS],
        outline=list(filter(None, headings))[:_MOST_HEADINGS],
        parallel=False,
    )


def texts_under(reply: str, key: str, longest: int) -> list[str]:
    """The list that a reply's JSON has under `key`."""
    lists = (_texts(value.get(key), longest) for value in json_in(reply) if isinstance(value, dict))
    return next(filter(None, lists), [])


def _texts(items: Any, longest: int) -> list[str]:
    """The texts of a JSON list. Of an object in it, take its question, its heading or its first text."""
    found = []
    for item in items if isinstance(items, list) else []:
        values = (
            [item.get("question"), item.get("heading"), *item.values()] if isinstance(item, dict) else [item]
        )
        found.append(one_line(next((it for it in values if isinstance(it, str)), ""), longest))
    return list(dict.fromkeys(filter(None, found)))
