"""Edit the plan of a task that awaits approval. The plugin and the gateway share this."""

import json
import re
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Self

from research_core import typed
from research_core.api.status import PLAN_ACCEPTED, Phase
from research_core.api.task import PLANNING_FIELDS, Brief, ResearchTask
from research_core.kube.client import Object
from research_core.text import clean

_MARKER = re.compile(rf"{typed.BULLET}|\(?[0-9]{{1,2}}[.)](?:\s+|$)")
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201a“”„", "'''\"\"\"")


@dataclass(frozen=True, kw_only=True)
class EditablePlan:
    """What a person may change of a plan."""

    questions: list[str] = field(default_factory=list)
    outline: list[str] = field(default_factory=list)
    words: int | str | None = None
    """Text that is not a number stays text, and validation then refuses it."""
    guidance: str = ""

    @classmethod
    def of(cls, task: ResearchTask) -> Self:
        return cls(
            questions=task.status.plan or [],
            outline=task.status.outline or [],
            words=task.spec.words,
            guidance=task.spec.plan.guidance if task.spec.plan else "",
        )


class NoQuestionsError(ValueError):
    def __init__(self) -> None:
        super().__init__("the plan has no questions: write at least one, or give guidance for a new plan")


def changes(shown: EditablePlan, edited: EditablePlan) -> Object:
    """The merge patch for the spec. What was left alone stays the model's, and so costs no new plan.

    Raises NoQuestionsError, or ValidationError for what the spec cannot hold.
    """
    questions, outline = (
        _as_shown(edited.questions, shown.questions),
        _as_shown(edited.outline, shown.outline),
    )
    guidance = _tidy(edited.guidance)
    other_guidance = guidance != _tidy(shown.guidance)
    patch: Object = {}
    if other_guidance and guidance and questions in ([], shown.questions):
        patch["plan"] = {"questions": [], "guidance": guidance}
    elif not questions:
        raise NoQuestionsError
    elif other_guidance or questions != shown.questions:
        patch["plan"] = {"questions": questions} | ({"guidance": guidance} if other_guidance else {})
    if outline != shown.outline:
        patch["outline"] = outline
    if edited.words != shown.words:
        patch["words"] = edited.words
    Brief.model_validate(patch)
    return patch


def replanning(guidance: str) -> Object:
    """The merge patch that asks for a new plan. Raises ValidationError for guidance that is too long."""
    patch = {"plan": {"questions": [], "guidance": clean(guidance).strip()}}
    Brief.model_validate(patch)
    return patch


def asks_for_a_plan(patch: Object) -> bool:
    return "plan" in patch and not patch["plan"]["questions"]


def _is_status_current(task: ResearchTask) -> bool:
    return task.status.observed_generation == task.metadata.generation


def on_offer(task: ResearchTask) -> bool:
    """The status holds a plan that awaits approval, and that takes every edit so far into account."""
    is_awaiting = task.phase is Phase.AWAITING_APPROVAL and task.spec.approval == "Required"
    return is_awaiting and _is_status_current(task)


def why_closed(task: ResearchTask) -> str | None:
    """Why the task will offer no more plans; None if it will."""
    name, progress = task.metadata.name, task.status.progress
    if task.status.finished:
        return f"{name} has finished ({task.status.phase})"
    if progress and progress.past_planning:
        return f"the research of {name} has started"
    if task.spec.approval != "Required":
        return f"{name} {'is approved' if task.spec.approval == 'Approved' else 'does not ask for approval'}"
    return f"{name} is suspended; resume it first" if task.spec.suspend else None


def why_not_on_offer(task: ResearchTask) -> str | None:
    return why_closed(task) or (None if on_offer(task) else f"{task.metadata.name} is still making its plan")


def refusal(task: ResearchTask) -> str:
    """Why the last edit was not used; empty if it was, or if that is not known yet."""
    condition = task.status.condition(PLAN_ACCEPTED)
    return condition.message if condition and _is_status_current(task) else ""


def revision(task: ResearchTask) -> str:
    """A hash that changes only with the plan, unlike the resourceVersion, which any status write changes."""
    spec, status = task.spec.wire(), task.status
    parts = [task.metadata.uid, status.plan, status.assumptions, status.outline]
    return sha256(json.dumps([parts, [spec.get(name) for name in PLANNING_FIELDS]]).encode()).hexdigest()[:16]


def items(lines: list[str]) -> list[str]:
    """A typed list: an item a line, with or without a bullet or a number."""
    found: list[list[str]] = []  # the lines of each item
    hanging: int | None = None  # the indent of the bullet whose text may go on in the next line
    for line in (line.expandtabs(4) for line in lines):
        text, indent = typed.trimmed(line), len(line) - len(line.lstrip())
        if marker := _MARKER.match(text):
            found.append([text[marker.end() :]])
            hanging = indent
        elif text and hanging is not None and indent > hanging and not found[-1][-1].endswith("?"):
            found[-1].append(text)
        else:
            found.append([text])
            hanging = None
    return [item for lines in found if (item := " ".join(lines).strip())]


def number(text: str) -> int | str | None:
    """A typed length, such as "1,500" or "800 words"."""
    return typed.count(text.strip()) if text.strip() else None


def _as_shown(edited: list[str], shown: list[str]) -> list[str]:
    """Restore each line in which a text editor has changed only the quotes or the spaces."""
    originals = {_tidy(line): line for line in shown}
    return [originals.get(line, line) for line in map(_tidy, edited) if line]


def _tidy(text: str) -> str:
    return " ".join(typed.normalized("NFC", clean(text)).translate(_STRAIGHT_QUOTES).split())
