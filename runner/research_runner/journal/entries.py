"""The journal's entries. Their JSON is a stored format: a change needs an upgrade in `upgrades`.

An alias is the name under which a field is stored.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from research_core.api.base import Model
from research_core.api.budget import Resource

SHARED = -1
"""In a researcher's place, for the pages that are read before research begins and shown to all."""

ResearcherId = Annotated[int, Field(alias="branch")]
ProviderFields = Annotated[dict[str, Any], Field(alias="echo")]


class Call(Model):
    id: str
    """Unique in the thread."""
    name: str
    arguments: dict[str, str]
    server_id: str | None = None
    """The id that the model's server gave it, if that is fit to be sent back."""
    provider_fields: ProviderFields = {}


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
    researcher: ResearcherId
    text: str = ""
    calls: list[Call] = []
    provider_fields: ProviderFields = {}
    history_from: int = 0
    """The first of the researcher's turns that the request showed. Earlier ones were summarised."""
    request_hash: str = ""
    """Of the request that it answers, which is the only one that its reasoning may follow."""
    refusal: str = ""
    cut_off: bool = False

    @property
    def has_reasoning(self) -> bool:
        return bool(self.provider_fields) or any(call.provider_fields for call in self.calls)


class Result(Model):
    """The answer to one tool call."""

    researcher: ResearcherId
    call: str
    is_new: Annotated[bool, Field(alias="news")] = False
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


class Excerpt(Model):
    """What a researcher is shown of one document."""

    url: str
    """After redirects: the document's key in `pages`."""
    title: str
    spans: list[tuple[int, int]]
    text: str
    more: bool
    links: list[str] = []


class Read(Result):
    kind: Literal["read"] = "read"
    requested: str
    excerpts: list[Excerpt]


class Unreadable(Result):
    kind: Literal["unreadable"] = "unreadable"
    requested: str
    error: str


class Refused(Result):
    kind: Literal["refused"] = "refused"
    why: str


class Finished(Result):
    kind: Literal["finished"] = "finished"


class Withheld(Model):
    """The model's service refuses any request that holds this address's text, so none does any more."""

    kind: Literal["withheld"] = "withheld"
    url: str


class BudgetStop(Model):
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
    cut_by: Literal["length", "filter", "loop"] = "length"
    by_model: bool = True


class Judgement(Model):
    supported: bool
    reason: str = ""


class Judged(Model):
    kind: Literal["verdicts"] = "verdicts"
    claims: dict[str, Judgement | None]
    """By the claim's fingerprint; None where the judge was asked and gave no verdict."""


ToolResult = Searched | Read | Unreadable | Refused | Finished
Entry = Question | Reopening | Plan | Turn | ToolResult | Withheld | BudgetStop | Writing | Judged

ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
