"""What the operator remembers of an unfinished task. Losing it costs only a repeated try or write."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from research_core.api.reasons import Reason
from research_operator.task.admission import Ticket
from research_operator.task.history import History
from research_operator.task.observed import Obstacle, Outcome
from research_operator.task.states import TaskState

_LONGEST_WAIT = 30


@dataclass
class ReconcileCache:
    ticket: Ticket
    obstacle: Obstacle | None = None
    refusals: int = 0
    outcome: Outcome | None = None
    history: History = field(default_factory=History)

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
