"""The ResearchTask resource: what a user asks for."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from research_core.api.base import Model
from research_core.api.budget import Budget
from research_core.api.names import PROBE_ANNOTATION
from research_core.api.status import QUESTION_LENGTH, Phase, TaskStatus
from research_core.text import clean

MAX_PROMPT = 16_000
MAX_QUESTIONS = 10
MAX_EXCLUDED_URLS = 200
MAX_FILES = 100
MAX_FILES_BYTES = 20 * 2**20
"""All of one task's files together."""
WEB = "web"
"""In sources.use, the search service and the pages that it leads to."""
SOURCE_NAME = r"^[a-z0-9]+([-_][a-z0-9]+)*$"
MUTABLE_FIELDS = ("suspend", "approval", "priority", "budget", "ttlSecondsAfterFinished")
"""These can change at any time. All the others make up a local run's thread id."""
PLANNING_FIELDS = ("plan", "outline", "words", "sources")
"""These can change until the research starts."""
REFRESH_ALONE = (
    "from.refresh keeps the earlier question and report, so it cannot go with prompt, depth, outline, "
    "words, plan or from.checkpoint"
)


NAME_PATTERN = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"
Name = Annotated[str, Field(max_length=253, pattern=NAME_PATTERN)]
Url = Annotated[str, Field(max_length=2000, pattern=r"^[hH][tT][tT][pP][sS]?://[^ ]+$")]
Domain = Annotated[str, Field(min_length=1, max_length=253)]
Address = Annotated[str, Field(min_length=1, max_length=2000)]
SourceName = Annotated[str, Field(max_length=32, pattern=SOURCE_NAME)]
Heading = Annotated[str, Field(min_length=1, max_length=200)]
Depth = Literal["quick", "deep"]
Approval = Literal["NotRequired", "Required", "Approved"]
DeletionPolicy = Literal["Delete", "Retain"]
RevisionKind = Literal["refresh", "reissue", "revision"]
"""`revision` is a retry or a rewind of one of the other two. Its spec does not say of which."""


def _not_blank(prompt: str) -> str:
    if not prompt.strip():
        raise ValueError("must not be blank")
    return prompt


def _not_blank_once_clean(question: str) -> str:
    """A runner gets the question without its control characters, and must find it valid too."""
    _not_blank(clean(question))
    return question


SubQuestion = Annotated[str, Field(max_length=500), AfterValidator(_not_blank_once_clean)]


class DocumentRef(Model):
    """Files to research."""

    config_map: Name
    """A ConfigMap in the task's namespace, labelled research-operator.dev/document: "true". Each key is a
    file."""


class Sources(Model):
    """Where the research may look."""

    use: Annotated[list[SourceName], Field(max_length=20)] | None = None
    """web, and the profile's MCP servers by name. By default web; with documents, none."""
    documents: Annotated[list[DocumentRef], Field(max_length=MAX_FILES)] | None = None
    """Your own files, which are read first."""
    urls: list[Url] = Field(default=[], max_length=50)
    """Pages to read first."""
    include_domains: list[Domain] = Field(default=[], max_length=100)
    """If set, only these domains and their subdomains are read."""
    exclude_domains: list[Domain] = Field(default=[], max_length=100)
    """Domains that are never read, with their subdomains."""
    # TaskSpec enforces the bound. A stored brief may be past it, since these add up through `from`.
    # With a plain default, the API server would add the field to the specs of older clients.
    exclude_urls: list[Address] = Field(
        default_factory=list, json_schema_extra={"maxItems": MAX_EXCLUDED_URLS}
    )
    """Pages that are never read or cited, those that an earlier task saved included."""
    max_age: Literal["day", "week", "month", "year"] | None = None
    """Ask the search service for results no older than this."""

    @property
    def servers(self) -> list[str]:
        """The MCP servers to use."""
        return [name for name in dict.fromkeys(self.use or []) if name != WEB]

    @property
    def config_maps(self) -> list[str]:
        return list(dict.fromkeys(document.config_map for document in self.documents or []))


class Origin(Model):
    """Another task's state to start from."""

    task: Name
    """A task in the same namespace. It is left as it was, and may be deleted once the copy is made."""
    checkpoint: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    """A checkpoint id from that task's history. By default, its last."""
    refresh: Annotated[bool, Field(strict=True)] | None = None
    """true reads that task's sources again, brings its report up to date, and says what changed."""


class PlanEdit(Model):
    """The user's say in the plan."""

    questions: list[SubQuestion] = Field(default=[], max_length=MAX_QUESTIONS)
    """The sub-questions to research, in place of the model's."""
    guidance: Annotated[str, Field(max_length=4000)] = ""
    """What to stress or leave out. Without questions, it asks the model for a new plan."""


class Brief(Model):
    """The question and the rules for answering it."""

    prompt: Annotated[str, Field(max_length=MAX_PROMPT), AfterValidator(_not_blank)] | None = None
    """The question. Required, except with `from`, where it asks a follow-up over the saved pages."""
    depth: Depth = "quick"
    """quick: one researcher. deep: a plan of sub-questions, then researchers in parallel."""
    outline: list[Heading] = Field(default=[], max_length=30)
    """The report's section headings. By default, the model chooses ones that fit the question."""
    words: Annotated[int, Field(ge=50, le=20_000, strict=True)] | None = None
    """About how long the report should be. By default, a length that the prompt asks for, if any."""
    plan: PlanEdit | None = None
    """Your own sub-questions, or guidance for the model's."""
    sources: Sources | None = None
    """Where to look, files and pages to read first, and what to leave out."""


class TaskSpec(Brief):
    """What to research.

    Suspend, approval, priority, budget and the TTL can change later; plan, outline, words and sources
    until the research starts.
    """

    profile: Annotated[str, Field(min_length=1, max_length=63)] = "default"
    """The profile, set by the admin in Helm values, that gives the model, the search and the limits."""
    budget: Budget | None = None
    """The most that the run may spend. What is left out comes from the profile."""
    approval: Approval = "NotRequired"
    """Required: stop after the plan and wait. Approved: go on."""
    suspend: bool = False
    """true stops the run at its next step and frees the pod; false resumes it."""
    from_: Origin | None = Field(default=None, alias="from")
    """Start from another task's state: to refresh, rewind, retry, top up, or with a prompt to follow up."""
    priority: int = Field(default=0, ge=-(10**6), le=10**6)
    """Among waiting tasks, a higher priority starts first."""
    ttl_seconds_after_finished: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    """Delete the task this long after it finishes. By default it stays."""
    deletion_policy: DeletionPolicy = "Delete"
    """What deleting the task does to its thread in Postgres: Delete removes it, Retain keeps it."""

    @model_validator(mode="after")
    def _has_a_question(self) -> Self:
        if self.prompt is None and self.from_ is None:
            raise ValueError("prompt is required unless from is set")
        return self

    @model_validator(mode="after")
    def _refreshes_the_report_as_it_is(self) -> Self:
        if self.from_ and self.from_.refresh and (self.from_.checkpoint or self._asks_for_another_report):
            raise ValueError(REFRESH_ALONE)
        return self

    @property
    def _asks_for_another_report(self) -> bool:
        return not self.brief().keys() <= {"sources"}

    @property
    def is_refresh(self) -> bool:
        return bool(self.from_ and self.from_.refresh)

    @property
    def revises_report(self) -> bool:
        """Whether it brings the report in `from` up to date, or mends it without some pages."""
        origin = self.from_
        if origin is None or origin.checkpoint or self._asks_for_another_report:
            return False
        return self.is_refresh or bool(self.excluded_urls)

    @property
    def is_reissue(self) -> bool:
        return self.revises_report and not self.is_refresh

    @property
    def is_retry(self) -> bool:
        """Whether it goes on with the task in its `from`, and asks for nothing else."""
        origin = self.from_
        return origin is not None and not (origin.checkpoint or origin.refresh or self.brief())

    @property
    def excluded_urls(self) -> list[str]:
        """The spec's own excludeUrls, without those that the task inherits."""
        return self.sources.exclude_urls if self.sources else []

    @model_validator(mode="after")
    def _excludes_few_enough(self) -> Self:
        if self.sources and len(self.sources.exclude_urls) > MAX_EXCLUDED_URLS:
            raise ValueError(f"sources.excludeUrls may have at most {MAX_EXCLUDED_URLS} items")
        return self

    def brief(self) -> dict[str, Any]:
        """The brief's fields that differ from their defaults, so that a fork can inherit the others."""
        return self.model_dump(mode="json", include=set(Brief.model_fields), exclude_defaults=True)


class Metadata(Model):
    """The parts of an object's metadata that the programs read."""

    model_config = ConfigDict(extra="ignore")

    name: str
    namespace: str = "default"
    uid: str = ""
    generation: int = 0
    resource_version: str = ""
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class ResearchTask(Model):
    """A question for a research agent, which searches, reads and writes a cited report."""

    api_version: Literal["research-operator.dev/v1alpha1"] = "research-operator.dev/v1alpha1"
    kind: Literal["ResearchTask"] = "ResearchTask"
    metadata: Metadata
    spec: TaskSpec
    """What to research."""
    status: TaskStatus = Field(default_factory=TaskStatus)
    """How the run is going. Only the operator writes it."""

    @property
    def question(self) -> str:
        """The text to show for the task: its prompt, or the beginning of the one that it inherits."""
        inherited, origin = self.status.question or "", self.spec.from_
        if len(inherited) == QUESTION_LENGTH:
            inherited += "…"
        what = "A new version of" if self.spec.revises_report else "More research from"
        return self.spec.prompt or inherited or f"{what} {origin and origin.task}"

    @property
    def phase(self) -> Phase:
        """Pending until the operator has written a status."""
        return self.status.phase or Phase.PENDING

    @property
    def revision_kind(self) -> RevisionKind | None:
        """None for a task that writes a report of its own."""
        if self.spec.revises_report:
            return "refresh" if self.spec.is_refresh else "reissue"
        return "revision" if self.status.changes else None

    @property
    def may_have_changes(self) -> bool:
        """Until it has a report, a retry or a rewind may turn out to be going on with a refresh."""
        may_go_on = self.spec.from_ is not None and self.spec.prompt is None and not self.status.has_report
        return self.revision_kind is not None or may_go_on

    @property
    def is_probe(self) -> bool:
        return self.metadata.annotations.get(PROBE_ANNOTATION) == "true"
