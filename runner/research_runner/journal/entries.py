"""The journal's entries. Their JSON is a stored format: a change needs an upgrade in `upgrades`.

An alias is the name under which a field is stored.
"""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, TypeAdapter

from research_core.api.base import Model
from research_core.api.budget import Resource
from research_core.api.evidence import Basis
from research_core.api.status import Unread
from research_core.api.task import PlanEdit

SHARED = -1
"""In a researcher's place, for the pages that are read before research begins and shown to all."""

ResearcherId = Annotated[int, Field(alias="branch")]
Reminder = Literal["", "notes", "finish"]
ProviderFields = Annotated[dict[str, Any], Field(alias="echo")]


class Call(Model):
    id: str
    """Unique among the open calls, and in its researcher's history."""
    name: str
    arguments: dict[str, str]
    server_id: str | None = None
    """The id that the model's server gave it, if that is fit to be sent back."""
    provider_fields: ProviderFields = {}


def in_order(calls: dict[str, Call]) -> dict[str, Call]:
    """Postgres keeps no order of an object's keys, so the numbers that end the calls' ids give it."""
    return dict(sorted(calls.items(), key=lambda item: (len(item[1].id), item[1].id)))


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
    """What a follow-up follows up on."""


class Reopening(Model):
    """Takes the same question back into research, after a fork, an edit or a rise of the budget."""

    kind: Literal["reopening"] = "reopening"
    thread: str
    calls: list[Call] = []
    dropped: list[str] = []
    """The ids of open fetches that the task no longer asks for."""
    excluded: list[str] = []
    earlier_report: str | None = None
    """In place of the question's, where that cites a page which is now excluded."""
    goes_on_refreshing: bool = False
    numbered: list[str] = []
    """If it does, every saved document in the order of the source numbers, since files may have changed."""
    new_files: list[str] = []


class Baseline(Model):
    """The published report that a fork is to revise. The operator writes this entry, as it makes the fork."""

    kind: Literal["baseline"] = "baseline"
    task: str = ""
    is_refresh: bool = False
    """Otherwise it is a reissue, which only leaves pages out."""
    markdown: str = ""
    evidence: str = "{}"


class SavedDocument(Model):
    url: str
    title: str
    fingerprint: str = ""
    is_private: bool = False
    truncated: bool = False
    call: Call | None = None
    """What got it from an MCP server."""


class Leftovers(Model):
    """What a refresh left for the next one, because its budget ran out or the model's service failed."""

    unmended: list[int] = []
    """The failed claims, by the ids that they have when the new report is a baseline."""
    changes: list[tuple[str, str]] = []
    """Each claim's words before and after. The report's conclusions have yet to be checked against them."""
    documents: list[str] = []
    """The new ones from which an addition was dropped."""


class Refresh(Model):
    """Begins the work on the baseline. It holds all that later refreshes need of the steps before it."""

    kind: Literal["refresh"] = "refresh"
    thread: str
    brief: str
    """The fingerprint of what the task asks for, apart from its sources."""
    documents: list[SavedDocument]
    """In the order of their source numbers."""
    aliases: dict[str, list[str]] = {}
    """What else has led to them."""
    searches: dict[str, Call] = {}
    """By query, all that were ever answered. Read them with `in_order`."""
    listed: list[str] = []
    """The search results that are no longer new."""
    failed_once: list[str] = []
    """New results that the last refresh could not read. They get one more try."""
    unconsidered: list[str] = []
    """Saved documents that no model has yet looked at for additions."""
    leftovers: Leftovers = Leftovers()
    calls: list[Call] = []
    excluded: list[str] = []


class Touch(Model):
    """How a source's new text bears on one claim."""

    news: list[tuple[int, int]] = []
    """The spans of it that are new, and that the judge must see."""
    lost_numbers: list[str] = []
    """The claim's numbers that have left its passage, as terms."""


class Reread(Model):
    """A cited source was read again, or could not be."""

    kind: Literal["reread"] = "reread"
    source: int
    url: str
    lost: Literal["unreachable", "gone"] | None = None
    why: str = ""
    touched: dict[int, Touch] = {}
    """The baseline's claims whose passages are gone, or have new text beside them."""
    fingerprint: str = ""
    """Of its new text, if it has one."""


class Leads(Model):
    """Opens the reads of the results that the searches never listed before."""

    kind: Literal["leads"] = "leads"
    calls: dict[str, Call]
    """By each result's `Hit.key`. Read them with `in_order`."""


class Addition(Model):
    """What some new documents add to the baseline, as Markdown. It may be nothing."""

    kind: Literal["addition"] = "addition"
    urls: list[str]
    text: str = ""


class Outage(Model):
    """The model's service failed while a refresh was checking or mending, and it went on without."""

    kind: Literal["outage"] = "outage"


class Refreshed(Model):
    """Ends the work on the baseline."""

    kind: Literal["refreshed"] = "refreshed"
    text: str
    """The new report without its failed claims, for a follow-up to build on."""
    leftovers: Leftovers = Leftovers()


class File(Model):
    """One of the user's files was read, or could not be. With no `url` and no `why`, it was taken away."""

    kind: Literal["file"] = "file"
    thread: str
    origin: str
    """Its ConfigMap, or in a local run its hash. The operator reads this to learn what it may delete."""
    name: str
    sha256: str = ""
    """Of its bytes."""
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
    """As its server calls it."""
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
    """Of the request that it answers, which is the only one that its reasoning may follow."""
    reminder: Reminder = ""
    """What the end of that request asked for."""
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
    """What an MCP server's `fetch` takes for it."""

    def key(self, server: str) -> str:
        """What tells it from other results. An MCP server may give many pages one URL."""
        return f"mcp://{server}#{self.id}" if server else self.url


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
    """Offsets into the saved text, which is not stored a second time."""
    more: bool
    other_sections: list[str] = []
    """The headings of what has not been shown."""
    links: list[str] = []
    fingerprint: str = ""
    """Given when the document is first read, so that its copies are known."""
    truncated: bool = False
    is_copy: bool = False
    """What was asked for has another address, and the same text."""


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
    """The model's service refuses any request that holds this address's text, so none does any more."""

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
    """Of the report's length, against the other sections' shares."""


class Outlined(Model):
    """The report is written section by section, unless there are none."""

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
    """Above 0, which of the requests for a section or a change of length it answers."""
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
_Refreshing = Baseline | Refresh | Reread | Leads | Addition | Outage | Refreshed
Entry = File | Listed | Problems | _Research | _Refreshing | Outlined | Writing | Judged | Mended

ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
