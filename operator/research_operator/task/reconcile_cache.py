"""What the operator remembers of an unfinished task. Losing it costs only a repeated try or write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from research_core.api.reasons import Reason
from research_core.store.progress import Thread
from research_operator.runtime.moments import Moment
from research_operator.task.admission import Ticket
from research_operator.task.history import History
from research_operator.task.observed import Obstacle, Outcome
from research_operator.task.pods import Runner
from research_operator.task.states import TaskState

_LONGEST_WAIT = 30


@dataclass
class ReconcileCache:
    ticket: Ticket
    obstacle: Obstacle | None = None
    refusals: int = 0
    repeats: int = 0
    """Reconciles in a row that called for the same action twice."""
    outcome: Outcome | None = None
    was_restored: bool = False
    """The status shows this only until the old thread is copied, which may be long before a pod starts."""
    history: History = field(default_factory=History)
    _started: dict[str, Moment] = field(default_factory=dict)
    _silence: tuple[str, Moment] | None = None

    def timed(self, pods: Sequence[Runner], now: datetime) -> tuple[Runner, ...]:
        """The pods, each with the time at which it was first seen to have started."""
        self._started = {pod.uid: self._started.get(pod.uid, Moment()) for pod in pods if pod.started}
        return tuple(
            replace(pod, started=self._started[pod.uid].on(now)) if pod.started else pod for pod in pods
        )

    def silent_since(self, thread: Thread | None, now: datetime) -> datetime | None:
        """Postgres's clock may jump, as in a failover, so a silence is timed here."""
        heartbeat = thread.heartbeat if thread else ""
        if thread and not thread.silent:
            self._silence = None
        elif self._silence is None or self._silence[0] != heartbeat:
            self._silence = (heartbeat, Moment())
        return self._silence[1].on(now) if self._silence else None

    def refused(self, state: TaskState, now: datetime) -> None:
        self.obstacle = Obstacle(state, now + timedelta(seconds=min(1 << self.refusals, _LONGEST_WAIT)))
        self.refusals += 1


def end_first_quota_wait(caches: Iterable[ReconcileCache], namespace: str, now: datetime) -> str | None:
    """Let the first task that a namespace's quota refused try again now, and return its UID."""
    waiting = [
        (cache, cache.obstacle)
        for cache in caches
        if cache.obstacle and cache.obstacle.state.reason is Reason.QUOTA_EXCEEDED
        if cache.ticket.namespace == namespace
    ]
    if not waiting:
        return None
    cache, obstacle = min(waiting, key=lambda it: it[0].ticket)
    cache.obstacle, cache.refusals = replace(obstacle, until=now), 0
    return cache.ticket.uid
