"""What each tool takes. The calling model reads these docstrings, and has no other manual."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, ValidationError
from pydantic_core import ErrorDetails

from research_core.api.base import Model
from research_core.api.budget import Budget
from research_core.api.task import MAX_PROMPT, Depth, Name, Sources
from research_core.text import clean
from research_gateway.access import NAMESPACE_PATTERN
from research_gateway.problems import Problem

MAX_WAIT_SECONDS = 25

M = TypeVar("M", bound=Model)


def _tidy(text: str) -> str:
    if not (tidied := clean(text).strip()):
        raise ValueError("must not be blank")
    return tidied


Question = Annotated[str, Field(max_length=MAX_PROMPT), AfterValidator(_tidy)]


class InNamespace(Model):
    namespace: Annotated[str, Field(pattern=NAMESPACE_PATTERN)] | None = None
    """The Kubernetes namespace. Leave it out, unless the user names one or an error asks for it; then
    pass it in every call."""


class Asking(InNamespace):
    question: Question
    """What to find out. The researcher cannot see your conversation, so give the context that matters."""
    words: Annotated[int, Field(ge=50, le=20_000)] | None = None
    """About how long the report should be."""
    budget: Budget | None = None
    """The most that the run may spend. Leave it out for the usual limits."""
    key: Annotated[str, Field(max_length=255), AfterValidator(_tidy)] | None = None
    """Usually left out. To research the same question afresh, pass a new label, such as
    pricing-2027-01-15; the task is named after it. One key makes one task, so keep it when you retry."""


class Start(Asking):
    depth: Depth = "quick"
    """quick: one researcher, for a focused question. deep: a plan of sub-questions and several researchers,
    for a broad one; it is slower and costs more."""
    sources: Sources | None = None
    """Where to look and what to leave out, such as {"urls": ["https://example.org/a"]} for pages to read
    first. Leave it out for the whole web. No file can be sent here."""
    profile: Annotated[str, Field(min_length=1, max_length=63)] = "default"
    """A set of model, search service and limits that the cluster's admin has named. Do not guess one."""


class OfTask(InNamespace):
    name: Name
    """The task's name, from start_research, ask_follow_up, refresh_research or list_research."""


class FollowUp(Asking, OfTask):
    question: Question
    """What else to find out. The researcher sees the earlier report, but not your conversation."""


class Refresh(OfTask):
    budget: Budget | None = None
    """The most that the run may spend. Leave it out for that task's limits."""
    key: Annotated[str, Field(max_length=255), AfterValidator(_tidy)] | None = None
    """Usually left out. To refresh the same task once more, pass a new label, such as pricing-2027-01-15;
    the new task is named after it. One key makes one task, so keep it when you retry."""


class GetState(OfTask):
    wait_seconds: Annotated[int, Field(ge=0)] = 0
    """Wait up to this long for the task to finish or to need attention. More than 25 counts as 25."""


class GetReport(OfTask):
    part: Annotated[int, Field(ge=1)] = 1
    """Which part, if an earlier result had `parts` above 1. Keep the other arguments the same."""
    passages: bool = False
    """Add to each claim the passages of the sources that it was checked against. They are long, so
    prefer to ask for some claims only, with claimIds."""
    claim_ids: list[int] = Field(default=[], max_length=200)
    """Give only the claims with these ids and their sources, without the Markdown."""


class ListRecent(InNamespace):
    limit: Annotated[int, Field(ge=1, le=50)] = 10
    """How many tasks."""


def read(model: type[M], given: dict[str, Any]) -> M:
    try:
        return model.model_validate_json(json.dumps(_as_meant(given)), strict=True)
    except ValidationError as error:
        faults = error.errors()
    said = f"nothing was done, because of these arguments: {Problem.invalid(faults)}."
    raise Problem(422, " ".join([said, *_hints(model, faults)]))


def _hints(model: type[Model], faults: list[ErrorDetails]) -> Iterator[str]:
    """A pattern or a type does not tell a model what it should have sent."""
    described = {field.alias: field.description for field in model.model_fields.values()}
    named = dict.fromkeys(str(fault["loc"][0]) for fault in faults if len(fault["loc"]) == 1)
    if named.keys() - described.keys():
        yield f"The arguments are {', '.join(map(str, described))}."
    yield from (f"About {name}: {described[name]}" for name in named if name in described)


def _as_meant(value: Any) -> Any:
    """Some models send null for each argument that they leave out, and some send every number as a float."""
    match value:
        case dict():
            return {name: _as_meant(item) for name, item in value.items() if item is not None}
        case list():
            return [_as_meant(item) for item in value]
        case float() if value.is_integer():
            return int(value)
    return value
