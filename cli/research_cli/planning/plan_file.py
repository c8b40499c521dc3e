"""The text that `approve --edit` opens. It is not YAML, so that a question needs no quoting."""

import re
from dataclasses import replace
from typing import Any

from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.kube.plans import EditablePlan
from research_core.text import clean, one_line

_TEMPLATE = """\
# The plan of {name}: {question}
#
# Save this file to approve the plan as it then stands. To cancel, leave without saving.
# A line that starts with # is ignored.
{assumptions}
# What to research, one question a line.
Questions:
{questions}
# The report's headings, one a line.
Outline:
{outline}
# About how long the report should be, such as 1500. It may stay empty.
Words: {words}

# What to stress or leave out. If you change this and not the questions, the model
# makes a new plan, which is shown to you and not yet approved.
Guidance: {guidance}

# End of the plan.
"""
_PARTS = ("questions", "outline", "words", "guidance")
_LABEL = re.compile(r"\s*([a-z]+)\s*(?:[:\N{FULLWIDTH COLON}](.*))?", re.IGNORECASE)


class UnreadableError(ValueError):
    pass


def write(task: ResearchTask) -> str:
    """A model's text follows a bullet or a # on its one line, so it cannot pass for a label."""
    plan, assumptions = EditablePlan.of(task), task.status.assumptions or []
    return _TEMPLATE.format(
        name=task.metadata.name,
        question=one_line(task.question, 200),
        assumptions=_bullets(assumptions, "#   - ", "#\n# It assumes (give guidance to correct this):\n"),
        questions=_bullets(plan.questions, "- "),
        outline=_bullets(plan.outline, "- "),
        words=plan.words or "",
        guidance=one_line(plan.guidance, 10_000),
    )


def read(content: bytes, shown: EditablePlan) -> EditablePlan:
    """A part whose label is gone stays as it was shown."""
    try:
        parts = _parts(clean(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise UnreadableError("the file is not UTF-8: set your editor to save it so") from None
    if not parts:
        raise UnreadableError("the file is empty")
    edited: dict[str, Any] = {}
    for label, lines in parts.items():
        text = " ".join(lines)
        edited[label] = {"words": plans.number(text), "guidance": text.strip()}.get(label, plans.items(lines))
    return replace(shown, **edited)


def _parts(text: str) -> dict[str, list[str]]:
    """The lines under each label."""
    parts: dict[str, list[str]] = {}
    lines: list[str] | None = None
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        label = _LABEL.fullmatch(line)
        if label and (name := label[1].lower()) in _PARTS:
            if name in parts:
                advice = 'remove it, or start the line with "- " if it is text'
                raise UnreadableError(f'line {number} repeats the label "{label[1]}": {advice}')
            lines = parts[name] = [label[2] or ""]
        elif (lines is None and line.strip()) or (
            label and line.rstrip().endswith(":") and not label[2].strip()
        ):
            labels = ", ".join(f"{part.title()}:" for part in _PARTS)
            raise UnreadableError(f'line {number}, "{one_line(line, 60)}", must be or follow one of {labels}')
        elif lines is not None:
            lines.append(line)
    return parts


def _bullets(lines: list[str], bullet: str, title: str = "") -> str:
    return title + "".join(f"{bullet}{one_line(line, 2000)}\n" for line in lines) if lines else ""
