"""A task's status: what the operator reports."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from research_core.api.base import Model
from research_core.api.budget import Budget

Stage = Literal["plan", "approval", "research", "review", "write", "check", "revise", "publish", "done"]
PLANNING_STAGES: tuple[Stage, ...] = ("plan", "approval")
PLAN_ACCEPTED = "PlanAccepted"
"""A condition that is present only as False: an edit of the plan, outline, words or sources was not used."""
QUESTION_LENGTH = 300
RECONCILED = "Reconciled"
"""A condition that is present only as False: the operator's last try to act on the task failed."""


class Phase(StrEnum):
    PENDING = "Pending"
    QUEUED = "Queued"
    RUNNING = "Running"
    AWAITING_APPROVAL = "AwaitingApproval"
    SUSPENDED = "Suspended"
    SUCCEEDED = "Succeeded"
    PARTIAL = "Partial"
    FAILED = "Failed"

    @property
    def finished(self) -> bool:
        return self in (Phase.SUCCEEDED, Phase.PARTIAL, Phase.FAILED)


class Progress(Model):
    """Where the run stood at its last checkpoint."""

    stage: Stage | None = None
    """What the agent is doing."""
    steps: int = 0
    """The model's research turns in this task."""
    searches: int = 0
    """Searches made, those copied by `from` included."""
    pages: int = 0
    """Pages saved, those copied by `from` included."""
    checkpoint_id: str | None = None
    """The last checkpoint's id."""
    checkpoint_time: datetime | None = None
    """When the last checkpoint was made."""

    @property
    def past_planning(self) -> bool:
        """The research has started, so the plan can no longer change."""
        return self.stage is not None and self.stage not in PLANNING_STAGES


class Usage(Model):
    """What this task has spent."""

    input_tokens: int = 0
    """Tokens sent to the model."""
    output_tokens: int = 0
    """Tokens that the model wrote."""
    cost: str = "0.00"
    """The cost of those tokens at the profile's price; zero without a price."""
    tokens: int = 0
    """Input and output tokens together."""
    estimated: bool = False
    """Some calls are estimated: the server gave no count, or the call was cut off."""


class Citations(Model):
    """The report's cited claims, by verdict."""

    total: int = 0
    """All cited claims, and each sentence that needs a citation and has none."""
    supported: int = 0
    """Claims that the judge found backed by their sources."""
    matched: int = 0
    """Claims that passed the checks in code and were not judged."""
    unsupported: int = 0
    """Claims that failed. The report marks them."""
    inferred: int = 0
    """Those of the supported that follow from their sources, and are not stated there."""
    uncited: int = 0
    """Sentences that cite nothing, such as advice and the report's own reasoning."""


class ChangeCounts(Model):
    """The claims that differ from those of the report in `from`."""

    changed: int = 0
    """Claims that no longer held as they were, whether they could be mended or not."""
    added: int = 0
    """New claims, from new search results or files."""
    removed: int = 0
    """Claims of which nothing could be saved."""
    unchecked: int = 0
    """Claims that stand as they were, because a source or the judge could not be reached."""

    @property
    def altered(self) -> int:
        return self.changed + self.added + self.removed

    def in_words(self) -> str:
        """Such as "2 changed, 1 added". Empty if all are 0."""
        return ", ".join(f"{count} {kind}" for kind, count in self if count)


class Unread(Model):
    """One of the task's own URLs or files that could not be read, or only in part."""

    source: str
    """The URL, or the file's name."""
    why: str
    """The cause."""


class HistoryRef(Model):
    """Where the steps so far are published."""

    config_map: str
    """The ConfigMap that holds history.json."""


class ReportRef(Model):
    """Where the report is published."""

    config_map: str | None = None
    """The ConfigMap that holds report.md, evidence.json and, after a refresh or a reissue, changes.md."""
    bytes: int
    """The size of the whole report.md."""
    sha256: str
    """The SHA-256 of the whole report.md."""


class Crashes(Model):
    """Runners that crashed or hung in a row, with no new checkpoint between them."""

    count: int
    """How many."""
    attempt: int
    """The last one's attempt."""
    time: datetime
    """When the operator noticed it."""
    message: str
    """Its last error."""
    checkpoint_id: str | None = None
    """The checkpoint at which they crashed."""


class Notification(Model):
    """One message to the profile's webhook."""

    id: str
    """The webhook-id header, which is the same on every try."""
    phase: Phase
    """The phase that it announces."""
    time: datetime
    """When the task reached that phase."""
    state: Literal["Pending", "Delivered", "Failed"] = "Pending"
    """Pending until the receiver answers 2xx; Failed after a day of tries."""
    tries: int = 0
    """Posts made so far."""
    last_try_time: datetime | None = None
    """When the last was made."""
    message: str | None = None
    """Why the last one failed."""


class Check(Model):
    """One finding of `kubectl research doctor`."""

    name: str
    """What was checked."""
    result: Literal["ok", "failed", "unknown"]
    """Whether it works."""
    detail: str
    """What was seen."""
    remedy: str | None = None
    """What to change."""


class Condition(Model):
    """One fact about the resource."""

    type: str
    """Which fact."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """The cause, as one word."""
    message: str = ""
    """The cause, and what to do about it."""
    last_transition_time: datetime
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation of the spec that this describes."""


class TaskStatus(Model):
    """How the run is going."""

    phase: Phase | None = None
    """Succeeded, Partial and Failed are final. Partial is a real report that was cut short."""
    reason: str | None = None
    """Why the task is in this phase, as one word."""
    message: str | None = None
    """Why the task is in this phase, and what to do if it needs attention."""
    question: str | None = None
    """The first 300 characters of the prompt, or of the one inherited through `from`."""
    thread_id: str | None = None
    """The thread in Postgres: the task's UID, or its earlier one if it was restored from a backup."""
    attempts: int = 0
    """Runner pods started so far."""
    pod_name: str | None = None
    """The latest runner pod."""
    crashes: Crashes | None = None
    """The latest run of crashes. Five in a row fail the task."""
    progress: Progress | None = None
    """Where the run stood at its last checkpoint."""
    usage: Usage | None = None
    """What this task has spent."""
    budget: Budget | None = None
    """The budget in force: the task's, completed from its profile."""
    citations: Citations | None = None
    """The report's cited claims, by verdict."""
    changes: ChangeCounts | None = None
    """For a refresh or a reissue, the claims that differ from the earlier report. changes.md lists them."""
    unread: list[Unread] | None = None
    """The task's own URLs and files that could not be read, or only in part."""
    warnings: list[str] | None = None
    """What may have weakened the research: a domain rule that cannot match, an MCP server that failed."""
    plan: list[str] | None = None
    """The sub-questions, for a deep task or one that asks for approval."""
    assumptions: list[str] | None = None
    """What the plan takes for granted where the question is open."""
    outline: list[str] | None = None
    """The report's section headings, as proposed with the plan or set in the spec."""
    history: HistoryRef | None = None
    """Where the steps so far are published."""
    report: ReportRef | None = None
    """Where the report is published."""
    notifications: list[Notification] | None = None
    """Messages to the profile's webhook, and how each fared."""
    checks: list[Check] | None = None
    """What the runner found, for a task that `kubectl research doctor --probe` made."""
    conditions: list[Condition] = []
    """Complete and Failed, as on a Job; Ready, Reconciling and Stalled for kstatus."""
    observed_generation: int = -1
    """The generation of the spec that this status describes."""
    start_time: datetime | None = None
    """When the first runner pod was made."""
    completion_time: datetime | None = None
    """When the task finished."""

    def condition(self, name: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.type == name), None)

    @property
    def finished(self) -> bool:
        return self.phase is not None and self.phase.finished

    @property
    def has_report(self) -> bool:
        return self.phase in (Phase.SUCCEEDED, Phase.PARTIAL)

    @property
    def stall(self) -> Condition | None:
        """The Stalled condition while it holds: the task has failed, or waits for something to be mended."""
        stalled = self.condition("Stalled")
        return stalled if stalled and stalled.status == "True" else None
