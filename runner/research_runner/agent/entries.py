"""The transcript's entries. Their JSON is a stored format: see state.VERSION."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from research_core.api.base import Model
from research_core.api.budget import Resource

SHARED = -1
"""The branch of the pages that are read before research, for every researcher."""


class Call(Model):
    id: str
    name: str
    arguments: dict[str, str]
    echo: dict[str, Any] = {}


class Question(Model):
    """Begins the work on a prompt: the first, or a follow-up."""

    kind: Literal["question"] = "question"
    thread: str
    prompt: str
    calls: list[Call] = []
    """Fetches of the pages to read first."""


class Reopening(Model):
    """Takes the same question back into research, after a fork or with a larger budget."""

    kind: Literal["reopening"] = "reopening"
    thread: str
    calls: list[Call] = []


class Plan(Model):
    kind: Literal["plan"] = "plan"
    questions: list[str]
    parallel: bool
    """Whether each question has a researcher of its own."""


class Turn(Model):
    """A researcher's reply."""

    kind: Literal["turn"] = "turn"
    branch: int
    text: str = ""
    calls: list[Call] = []
    echo: dict[str, Any] = {}


class Result(Model):
    """The answer to one tool call."""

    branch: int
    call: str
    news: bool = False
    """Whether the call tried or showed anything new. A model that stops doing so is looping."""


class Hit(Model):
    url: str
    title: str
    snippet: str


class Searched(Result):
    kind: Literal["search"] = "search"
    query: str
    hits: list[Hit] = []
    outage: str | None = None


class Read(Result):
    kind: Literal["read"] = "read"
    requested: str
    url: str
    """After redirects: the page's key in `pages`."""
    title: str
    spans: list[tuple[int, int]]
    excerpt: str
    more: bool
    links: list[str] = []


class Unreadable(Result):
    kind: Literal["unreadable"] = "unreadable"
    requested: str
    error: str


class Refused(Result):
    kind: Literal["refused"] = "refused"
    why: str


class Finished(Result):
    kind: Literal["finished"] = "finished"


class Cut(Model):
    """A budget ended the research, or left nothing for the model to write with."""

    kind: Literal["cut"] = "cut"
    resource: Resource
    cause: str = ""


class Writing(Model):
    """One reply's part of a draft."""

    kind: Literal["writing"] = "writing"
    revision: bool
    text: str
    cut_off: bool = False
    by_model: bool = True


class Judgement(Model):
    supported: bool
    reason: str = ""


class Verdicts(Model):
    kind: Literal["verdicts"] = "verdicts"
    claims: dict[str, Judgement | None]
    """By the claim's fingerprint; None where the judge was asked and gave no verdict."""


ToolResult = Searched | Read | Unreadable | Refused | Finished
Entry = Question | Reopening | Plan | Turn | ToolResult | Cut | Writing | Verdicts

ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
