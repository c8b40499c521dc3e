"""The task's question, as each stage puts it to the model."""

from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge
from research_runner.prompts import quoting


def asked(task: Assignment, known: Knowledge, *, part: str | None = None) -> str:
    plan = known.plan
    return quoting.question(
        task.prompt,
        earlier=known.earlier_prompt,
        guidance=plan.edit.guidance.strip() if plan and not plan.refusal else "",
        assumptions=plan.assumptions if plan else (),
        part=part,
        plan=plan.questions if plan else (),
    )


def topic(task: Assignment, known: Knowledge) -> str:
    """The words by which passages are ranked."""
    return "\n".join([task.prompt, *(known.plan.questions if known.plan else []), *task.brief.outline])
