"""The ResearchSchedule resource, whose fields mean what they do on a CronJob."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from research_core.api.base import Model
from research_core.api.status import ChangeCounts, Condition, Phase
from research_core.api.task import Metadata, TaskSpec


class TemplateMetadata(Model):
    """Metadata for each task."""

    labels: dict[str, str] = {}
    """Labels for each task."""
    annotations: dict[str, str] = {}
    """Annotations for each task."""


class TaskTemplate(Model):
    """The task that each run creates."""

    metadata: TemplateMetadata | None = None
    """Labels and annotations for each task."""
    spec: TaskSpec
    """The spec of each task."""


class ScheduleSpec(Model):
    """When to run, and what."""

    schedule: str = Field(min_length=1, max_length=200)
    """A cron expression of five fields, or a macro such as @daily."""
    time_zone: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """An IANA time zone, such as Europe/London. By default, UTC."""
    suspend: bool = False
    """true starts no more runs. Those that have started go on."""
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] = "Allow"
    """When a run is due and the last has not finished: Allow both, Forbid the new, or Replace the old.
    With `report: Changes`, Allow acts as Forbid."""
    starting_deadline_seconds: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    """Skip a run that cannot start within this many seconds of its time."""
    successful_tasks_history_limit: int = Field(default=3, ge=0)
    """How many Succeeded and Partial tasks to keep."""
    failed_tasks_history_limit: int = Field(default=1, ge=0)
    """How many Failed tasks to keep."""
    report: Literal["Full", "Changes"] = "Full"
    """Full: each run researches anew. Changes: each refreshes the last good report, and tells of news."""
    task_template: TaskTemplate
    """The task that each run creates."""


class PastRun(Model):
    """A finished run of a schedule that reports changes. It stays listed when its task is deleted."""

    task: str
    """Its name."""
    time: datetime
    """When it finished."""
    phase: Phase
    """How it ended."""
    reason: str | None = None
    """Why, as one word."""
    changes: ChangeCounts | None = None
    """Absent for a run that failed, or that wrote the first report."""


class ScheduleStatus(Model):
    """What has run, and what runs next."""

    active: list[str] = []
    """The schedule's tasks that have not finished."""
    last_schedule_time: datetime | None = None
    """The time for which the last run was made."""
    last_successful_time: datetime | None = None
    """When a run last finished with a report."""
    next_schedule_time: datetime | None = None
    """When the next run is due."""
    last_report: str | None = None
    """With `report: Changes`, the task whose report the next run refreshes."""
    past_runs: list[PastRun] | None = None
    """With `report: Changes`, the latest run and up to 50 that changed something or failed, oldest first."""
    unrefreshable: list[str] | None = None
    """With `report: Changes`, reports that are passed over because Postgres has lost their research."""
    conditions: list[Condition] = []
    """Ready, which is False when no run can start, as for a bad expression or zone."""
    observed_generation: int = -1
    """The generation of the spec that this status describes."""


class ResearchSchedule(Model):
    """Creates a ResearchTask at set times."""

    api_version: Literal["research-operator.dev/v1alpha1"] = "research-operator.dev/v1alpha1"
    kind: Literal["ResearchSchedule"] = "ResearchSchedule"
    metadata: Metadata
    spec: ScheduleSpec
    """When to run, and what."""
    status: ScheduleStatus = Field(default_factory=ScheduleStatus)
    """What has run, and what runs next. Only the operator writes it."""
