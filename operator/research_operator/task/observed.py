"""Everything that a decision about one task may look at."""

from dataclasses import dataclass
from datetime import datetime

from research_core.api.changes import Changes
from research_core.api.settings import Settings
from research_core.api.status import Check, Citations, Phase, ReportRef
from research_core.api.task import ResearchTask, Sources
from research_core.redaction import redact
from research_core.store.outages import Cause
from research_core.store.progress import Thread
from research_core.text import one_line
from research_operator.task.pods import Runner
from research_operator.task.states import TaskState


@dataclass(frozen=True)
class Obstacle:
    """What stopped the last action, and when to try it again."""

    state: TaskState
    until: datetime


@dataclass(frozen=True)
class Outcome:
    """A finished run's end, with its report already in a ConfigMap."""

    state: TaskState
    report: ReportRef | None = None
    citations: Citations | None = None
    changes: Changes | None = None


@dataclass(frozen=True, kw_only=True)
class Observed:
    task: ResearchTask
    settings: Settings
    pods: tuple[Runner, ...] = ()
    """Oldest first."""
    reachable_since: datetime | None
    """None while Postgres cannot be read."""
    outage: Cause | None = None
    """Why Postgres cannot be read or, if it can, why a runner cannot connect to it."""
    thread: Thread | None = None
    silent_since: datetime | None = None
    """When the operator first saw that the thread's last heartbeat was overdue."""
    admitted: bool = False
    """The task holds a slot."""
    contended: bool = False
    """Another task waits for the slot that this one holds."""
    obstacle: Obstacle | None = None
    outcome: Outcome | None = None

    @property
    def attempts(self) -> int:
        """The status, the pods and Postgres can each be lost or restored, so the highest counts."""
        held = self.thread.holder_epoch if self.thread else 0
        return max(self.task.status.attempts, held, *(pod.epoch for pod in self.pods))

    @property
    def runner(self) -> Runner | None:
        """The latest attempt's pod, if it still exists."""
        return self.pods[-1] if self.pods and self.pods[-1].epoch == self.attempts else None

    @property
    def runner_is_outdated(self) -> bool:
        """An edit has raised the epoch past the latest runner's, which tells that runner to stop."""
        return bool(self.runner and self.thread and self.runner.epoch < self.thread.spec.epoch)

    @property
    def phase(self) -> Phase | None:
        """The phase to keep while nothing newer is known. After an edit, the plan on offer may be stale."""
        status = self.task.status
        edited = status.observed_generation != self.task.metadata.generation
        return Phase.PENDING if edited and status.phase is Phase.AWAITING_APPROVAL else status.phase

    @property
    def checks(self) -> list[Check] | None:
        """What a probe's runner found."""
        note = self.runner.note if self.runner and self.task.is_probe else None
        return [_cleaned(check) for check in note.checks] if note and note.checks else None

    @property
    def was_restored(self) -> bool:
        """The task came back from a backup under a new UID, and its status names the old one's thread."""
        return self.task.status.thread_id not in (None, self.task.metadata.uid)

    @property
    def sources(self) -> Sources:
        """Those in force. The thread's brief has what the task inherits too."""
        if self.thread:
            return Sources.model_validate(self.thread.brief.get("sources", {}))
        return self.task.spec.sources or Sources()

    @property
    def checkpoint_id(self) -> str | None:
        return self.thread.checkpoint_id if self.thread else None


def _cleaned(check: Check) -> Check:
    return Check.model_validate({name: text and one_line(redact(text), 800) for name, text in check})
