"""The queue as the reconciler uses it: rebuilt at start-up, timed, and mindful of full quotas."""

import time
from collections.abc import Callable, Iterable

from research_core.api.reasons import Reason
from research_core.api.settings import Settings
from research_core.api.status import Phase
from research_core.api.task import ResearchTask
from research_operator.runtime import metrics
from research_operator.task.admission import Admission, Ticket


class Slots:
    def __init__(self, settings: Settings, wake: Callable[[str], None]) -> None:
        self.admission = Admission(
            limit=settings.max_concurrent_tasks,
            namespace_limit=settings.max_concurrent_tasks_per_namespace,
            on_admit=self._admitted,
        )
        self._wake = wake
        self._joined: dict[str, float] = {}

    def restore(self, tasks: Iterable[tuple[ResearchTask, bool]]) -> None:
        """Take each task with whether it has a live pod. All must be in before the first slot is given."""
        waiting = []
        for task, has_pod in tasks:
            if has_pod or task.status.phase is Phase.RUNNING:
                self.admission.occupy(Ticket.of(task))
            elif task.status.reason in (None, Reason.QUEUED) and not task.spec.suspend:
                waiting.append(task)
        self.join(*waiting)

    def join(self, *tasks: ResearchTask) -> None:
        for task in tasks:
            self._joined.setdefault(task.metadata.uid, time.monotonic())
        self.admission.join(map(Ticket.of, tasks))

    def leave(self, uid: str) -> None:
        self._joined.pop(uid, None)
        self.admission.leave(uid)

    def _admitted(self, ticket: Ticket) -> None:
        metrics.QUEUE_WAIT.labels(ticket.namespace).observe(time.monotonic() - self._joined.pop(ticket.uid))
        self._wake(ticket.uid)
