"""The journal's entries of a refresh or a reissue. Like those in `entries`, they are a stored format."""

from typing import Annotated, Literal

from pydantic import Field

from research_core.api.base import Model
from research_runner.journal.calls import Call


class Baseline(Model):
    """The published report that a fork is to revise. The operator writes this entry, as it makes the fork."""

    kind: Literal["baseline"] = "baseline"
    task: str = ""
    is_refresh: bool = False
    """False for a reissue, which only leaves pages out."""
    markdown: str = ""
    evidence: str = "{}"


class SavedDocument(Model):
    url: str
    title: str
    fingerprint: str = ""
    is_private: bool = False
    truncated: bool = False
    call: Call | None = None
    """The call that got it from an MCP server."""


class Leftovers(Model):
    """What a refresh left for the next one, because its budget ran out or the model's service failed."""

    unmended: list[int] = []
    """The failed claims, by the ids that they have when the new report is a baseline."""
    changes: list[tuple[str, str]] = []
    """Each claim's words before and after. The report's conclusions have yet to be checked against them."""
    documents: list[str] = []
    """The new documents from which an addition was dropped."""


class Refresh(Model):
    """Begins the work on the baseline. It holds all that later refreshes need of the steps before it."""

    kind: Literal["refresh"] = "refresh"
    thread: str
    brief: str
    """The fingerprint of what the task asks for, apart from its sources."""
    documents: list[SavedDocument]
    """In the order of their source numbers."""
    aliases: dict[str, list[str]] = {}
    """The other addresses and tool calls that have led to these documents."""
    searches: dict[str, Call] = {}
    """Every search that was ever answered, by query. Read them with `in_order`."""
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

    new_spans: Annotated[list[tuple[int, int]], Field(alias="news")] = []
    """The new spans of the source's text, which the judge must see."""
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
    """The fingerprint of the source's new text, if it has one."""


class Leads(Model):
    """Starts reading the search results that no earlier run listed."""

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


RefreshEntry = Baseline | Refresh | Reread | Leads | Addition | Outage | Refreshed
