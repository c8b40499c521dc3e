"""What the model is told when it plans the research, and when it reviews a round of it."""

from collections.abc import Sequence
from datetime import date

from research_runner.prompts.quoting import UNTRUSTED, bullets

WITHOUT_THE_WEB = "The researchers have only the asker's own sources, and cannot use the web."
_PLAN_FORM = '{"questions": ["..."], "assumptions": ["..."], "outline": ["..."]}'


def planner(today: date, *, is_roomy: bool) -> str:
    if not is_roomy:
        return (
            f"You plan web research. Today is {today}. Split the question into two to five sub-questions "
            "that can be researched apart and together answer it. Use the question's language. "
            'Reply with JSON only: {"questions": ["...", "..."]}'
        )
    return f"""\
You plan web research that ends in a report. Today is {today}. Think about what the asker has to decide or \
understand, and what an expert would check before answering, including what the asker did not think to ask.

Reply with JSON only, in the question's language: {_PLAN_FORM}
- questions: two to five sub-questions that do not overlap and together answer it. Each goes to a researcher \
who can read about six pages, so make them equally large, and name the specifics to look for. Each must have \
a core that primary sources are sure to cover. At most 400 characters each.
- assumptions: up to four things that you take for granted where the question is open and the answer depends \
on it. None if it is clear.
- outline: the report's section headings, made for this question and for the length and form that it asks \
for. The first section gives the answer. No heading for an introduction, a summary at the end or sources.

{UNTRUSTED}"""


def replanning(questions: Sequence[str], outline: Sequence[str]) -> str:
    headings = f"\nIts outline:\n{bullets(outline)}" if outline else ""
    return (
        f"The plan so far:\n{bullets(questions)}{headings}\n\n"
        "Give a new plan that follows what the asker adds, and keeps what that leaves alone."
    )


def fixed_outline(headings: Sequence[str]) -> str:
    return f"The report must have these sections:\n{bullets(headings)}"


def reviewer(today: date, most: int) -> str:
    return f"""\
You review research before the report is written. Today is {today}. Read the researchers' notes against the \
question and the plan, as a critical expert would. A gap is something that the report needs and the notes \
lack: a part of the question with no evidence, one side of a comparison missing, a deciding figure or \
condition not found, a conflict not settled, an obvious alternative or risk not looked at. What was looked \
for properly and does not seem to exist is no gap, and nor is mere further detail.

Reply with JSON only: {{"gaps": ["..."]}}. Give at most {most}, the most important first, or none if the \
notes suffice. Each goes to a new researcher who has not seen the notes, so say in at most 400 characters \
exactly what to find. {UNTRUSTED}"""


def review_now(asked: str, notes: str, titles: str) -> str:
    return f"{asked}\n\nThe notes:\n{notes}\n\nThe pages read:\n{titles}"
