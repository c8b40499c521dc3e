"""The bodies of requests and responses, built from the resource's own models."""

from typing import Any, Self

from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from research_core.api.base import Model
from research_core.api.budget import Budget
from research_core.api.task import MUTABLE_FIELDS, PLANNING_FIELDS, Name, ResearchTask, TaskSpec
from research_core.kube.watches import DEFAULT_CADENCE, Cadence
from research_gateway.watching import Watch

CHANGEABLE_FIELDS = (*MUTABLE_FIELDS, *PLANNING_FIELDS)


class Task(ResearchTask):
    """A ResearchTask as kubectl shows it, with its name at the top."""

    name: str

    @classmethod
    def of(cls, task: ResearchTask) -> Self:
        return cls(name=task.metadata.name, metadata=task.metadata, spec=task.spec, status=task.status)


class TaskList(Model):
    """One page of tasks, in the order of their names."""

    items: list[Task]
    continue_: str | None = Field(default=None, alias="continue")
    """Pass this as `continue` for the next page. The last page has none."""


class Accepted(Model):
    """The task exists, and will run."""

    name: str
    namespace: str
    warning: str | None = None
    """For a refresh of a report that has been reissued: it may cite the withdrawn source again."""


class Refresh(Model):
    """How a refresh differs from its task."""

    budget: Budget | None = None
    """What is left out is as in that task's."""


class NewWatch(Model):
    """A report to keep up to date."""

    task: Name
    """A task with a report."""
    cadence: Cadence = DEFAULT_CADENCE
    """How often to refresh it, counted from now."""


class WatchChanges(Model):
    """What can change in a watch."""

    suspend: bool
    """true pauses it, and false resumes it. A run that has started goes on."""


class WatchList(Model):
    """A namespace's watches, newest first."""

    items: list[Watch]


def _changeable(field: FieldInfo) -> tuple[Any, Any]:
    """The same type and limits with no default, since a field that is left out keeps its value."""
    described = Field(default_factory=lambda: None, description=field.description)
    return field.rebuild_annotation(), described


_CHANGEABLE: dict[str, Any] = {
    name: _changeable(field)
    for name, field in TaskSpec.model_fields.items()
    if field.alias in CHANGEABLE_FIELDS
}
TaskChanges = create_model(
    "TaskChanges",
    __base__=Model,
    __doc__="A JSON merge patch of the spec: what is left out stays, and null removes an optional field.",
    **_CHANGEABLE,
)
