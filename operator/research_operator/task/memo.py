"""What the operator remembers of an unfinished task. Losing it costs only a repeated try or write."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from research_core.api.status import HistoryRef
from research_operator.task.admission import Ticket
from research_operator.task.observed import Obstacle, Outcome
from research_operator.task.states import State

_HISTORY_INTERVAL = timedelta(seconds=3)
_LONGEST_WAIT = 30


@dataclass
class Memo:
    ticket: Ticket
    obstacle: Obstacle | None = None
    refusals: int = 0
    outcome: Outcome | None = None
    history: HistoryRef | None = None
    history_of: str | None = None
    """The checkpoint up to which the history is published."""
    history_due: datetime | None = None

    def refused(self, state: State, now: datetime) -> None:
        self.obstacle = Obstacle(state, now + timedelta(seconds=min(1 << self.refusals, _LONGEST_WAIT)))
        self.refusals += 1

    def published(self, history: HistoryRef | None, checkpoint_id: str | None, now: datetime) -> None:
        self.history, self.history_of = history or self.history, checkpoint_id
        if history:
            self.history_due = now + _HISTORY_INTERVAL
