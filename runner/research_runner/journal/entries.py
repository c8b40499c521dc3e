"""The journal's entries. Their JSON is a stored format: a change needs an upgrade in `upgrades`.

An alias is the name under which a field is stored.
"""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, PlainSerializer, TypeAdapter

from research_core.api.base import Model
from research_core.api.budget import Resource
from research_core.api.evidence import Basis
from research_core.api.status import Unread
from research_core.api.task import PlanEdit
from research_runner.journal.calls import Call, ProviderFields
from research_runner.journal.refresh_entries import RefreshEntry

SHARED = -1
"""The researcher id of the pages that are read before research begins, and shown to all researchers."""

ResearcherId = Annotated[int, Field(alias="branch")]
Reminder = Literal["", "notes", "finish"]


class Question(Model):
    """Begins the work on a prompt: the first, or a follow-up."""

    kind: Literal["question"] = "question"
    thread: str
    prompt: str
    calls: list[Call] = []
    """Fetches of the pages to read first."""
    excluded: list[str] = []
    """The saved pages that this task's rules forbid."""
    earlier_report: str = ""
    """In a follow-up, the report that it builds on."""


class Reopening(Model):
    """Takes the same question back into research, after a fork, an edit or a rise of the budget."""

    kind: Literal["reopening"] = "reopening"
    thread: str
    calls: list[Call] = []
    dropped: list[str] = []
    """The ids of open fetches that the task no longer asks for."""
    excluded: list[str] = []
    earlier_report: str | None = None
    """Replaces the question's `earlier_report`, if that cites a page which is now excluded."""
    goes_on_refreshing: bool = False
    numbered: list[str] = []
    """If it goes on refreshing, every saved document in the order of the source numbers."""
    new_files: list[str] = []


class File(Model):
    """One of the user's files was read, or could not be. With no `url` and no `why`, it was taken away."""

    kind: Literal["file"] = "file"
    thread: str
    origin: str
    """Its ConfigMap, or in a local run its hash. The operator reads this to learn what it may delete."""
    name: str
    sha256: str = ""
    """The hash of the file's bytes."""
    url: str = ""
    """The address of its saved text."""
    title: str = ""
    fingerprint: str = ""
    why: str = ""
    """Why it was not read, or only in part."""
    is_postponed: bool = False
    """The time ran out before it was opened."""
    is_kept: bool = False
    """It is in a ConfigMap that users keep, and so can change or go."""


class Problems(Model):
    """What the task's status says of its sources from now on. The operator reads the latest."""

    kind: Literal["problems"] = "problems"
    unread: list[Unread] = []
    warnings: list[str] = []


class ListedTool(Model):
    name: str
    """The name that its server gives it."""
    description: str = ""
    input_schema: str = "{}"
    """As JSON text, since Postgres would reorder an object's keys."""


class Listed(Model):
    """What an MCP server says of the tools that the profile lists. A restart offers the model the same."""

    kind: Literal["tools"] = "tools"
    server: str
    tools: list[ListedTool] = []
    error: str = ""
    """Why some or all of them are missing."""


class Plan(Model):
    kind: Literal["plan"] = "plan"
    questions: list[str]
    parallel: bool
    """Whether each question has a researcher of its own."""
    assumptions: list[str] = []
    outline: list[str] = []
    edit: PlanEdit = PlanEdit()
    """The task's `spec.plan` that this answers. The operator compares the two."""
    refusal: str = ""
    """Why the edit could not be used, so that this is the earlier plan again."""


class Review(Model):
    """The end of a round of research. Each gap gets a researcher in the next."""

    kind: Literal["review"] = "review"
    gaps: list[str] = []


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
    """The hash of the request that it answers. Its reasoning may be sent back only after that request."""
    reminder: Reminder = ""
    """What the reminder at the end of that request asked for."""
    request_size: int = 0
    """Our estimate of that request, in tokens."""
    input_tokens: int = 0
    output_tokens: int = 0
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
    server: str = ""
    """The MCP server that was called, if one was."""
    is_server_fault: bool = False


class Hit(Model):
    url: str
    title: str
    snippet: str
    published: Annotated[date, PlainSerializer(date.isoformat)] | None = None
    id: str = ""
    """The id by which an MCP server's `fetch` finds it."""

    def key(self, server: str) -> str:
        """A key that is unique among search results, though an MCP server may give many pages one URL."""
        return f"mcp://{server}#{self.id}" if server else self.url


class Searched(Result):
    kind: Literal["search"] = "search"
    query: str
    hits: list[Hit] = []
    outage: str | None = None


class Excerpt(Model):
    """What a researcher is shown of one document."""

    url: str
    """The address after redirects, which is the document's key in `pages`."""
    title: str
    spans: list[tuple[int, int]]
    """Offsets into the saved text, which is not stored a second time."""
    more: bool
    other_sections: list[str] = []
    """The headings of what has not been shown."""
    links: list[str] = []
    fingerprint: str = ""
    """Set only when the document is first saved, so that later copies of it are recognised."""
    truncated: bool = False
    is_copy: bool = False
    """The address that was asked for gave the same text as this saved document."""


class Read(Result):
    kind: Literal["read"] = "read"
    requested: str
    excerpts: list[Excerpt]
    is_numbered: bool = False
    """Its documents took the next source numbers as they were read, as they did up to version 2."""


class Unreadable(Result):
    kind: Literal["unreadable"] = "unreadable"
    requested: str
    error: str


class Refused(Result):
    kind: Literal["refused"] = "refused"
    why: str


class Finished(Result):
    kind: Literal["finished"] = "finished"
    notes: str = ""


class Withheld(Model):
    """The model's service refuses this page's text, so later requests leave it out."""

    kind: Literal["withheld"] = "withheld"
    url: str


class BudgetStop(Model):
    """A budget ended the research, or left nothing for the model to write with."""

    kind: Literal["cut"] = "cut"
    resource: Resource
    cause: str = ""


class PlannedSection(Model):
    heading: str
    covers: str = ""
    share: int = 1
    """Its weight in the report's length, relative to the other sections."""


class Outlined(Model):
    """The plan for writing the report section by section. With no sections, it is written in one go."""

    kind: Literal["outline"] = "outline"
    title: str = ""
    sections: list[PlannedSection] = []


class Writing(Model):
    """One reply's part of a draft."""

    kind: Literal["writing"] = "writing"
    revision: bool
    text: str
    cut_off: bool = False
    cut_by: Literal["length", "filter", "loop", "silence"] = "length"
    by_model: bool = True
    piece: int = 0
    """0 for the whole report. Otherwise it numbers the request for a section or a change of length."""
    is_assembled: bool = False
    """It is the whole draft, put together from the pieces."""
    unfinished: list[str] = []
    """The headings of its sections that are missing or were cut off."""


class Mended(Model):
    kind: Literal["mended"] = "mended"
    claims: dict[int, str | None] = {}
    """By a failed claim's id, the text that replaces it: empty to remove it, None to leave it."""


class Judgement(Model):
    supported: bool
    reason: str = ""
    basis: Basis | None = None
    evidence: list[tuple[int, int, int]] = []
    """The sentences that it rests on, each as a source's number and a span of its text."""


class Judged(Model):
    kind: Literal["verdicts"] = "verdicts"
    claims: dict[str, Judgement | None]
    """By the claim's fingerprint; None where the judge was asked and gave no verdict."""


ToolResult = Searched | Read | Unreadable | Refused | Finished
_Research = Question | Reopening | Plan | Turn | ToolResult | Review | Withheld | BudgetStop
Entry = File | Listed | Problems | _Research | RefreshEntry | Outlined | Writing | Judged | Mended

ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
