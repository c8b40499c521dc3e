"""Who may run: a cap in all, a cap for each namespace, and a queue for the rest.

A free slot goes to the namespace that holds fewest, and among equals to the one served longest ago, so
none starves. Within a namespace, priority and then age decide.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from research_core.api.task import ResearchTask


@dataclass(frozen=True, order=True, kw_only=True)
class Ticket:
    rank: int
    created: datetime
    version: int
    """Orders tasks that were created within one second."""
    uid: str
    namespace: str

    @classmethod
    def of(cls, task: ResearchTask) -> "Ticket":
        metadata = task.metadata
        assert metadata.creation_timestamp
        return cls(
            rank=-task.spec.priority,
            created=metadata.creation_timestamp,
            version=int(metadata.resource_version),
            uid=metadata.uid,
            namespace=metadata.namespace,
        )


class Admission:
    def __init__(self, *, limit: int, namespace_limit: int, on_admit: Callable[[Ticket], None]) -> None:
        self.holders: dict[str, str] = {}
        """The namespace of each task that holds a slot, by UID."""
        self._limit, self._namespace_limit = limit, namespace_limit
        self._on_admit = on_admit
        self._held: Counter[str] = Counter()
        self._tickets: dict[str, Ticket] = {}
        self._queues: dict[str, list[Ticket]] = {}
        self._served: dict[str, int] = {}
        self._turns = itertools.count(1)

    def occupy(self, ticket: Ticket) -> None:
        """Count a task that runs already, even above the caps."""
        if ticket.uid not in self.holders:
            self._dequeue(ticket.uid)
            self.holders[ticket.uid] = ticket.namespace
            self._held[ticket.namespace] += 1

    def join(self, tickets: Iterable[Ticket]) -> None:
        """Queue tasks, or move them to where their priority now puts them."""
        for ticket in tickets:
            if ticket.uid not in self.holders:
                ticket = replace(ticket, version=self._tickets.get(ticket.uid, ticket).version)
                self._dequeue(ticket.uid)
                self._tickets[ticket.uid] = ticket
                bisect.insort(self._queues.setdefault(ticket.namespace, []), ticket)
        self._admit()

    def leave(self, uid: str) -> None:
        self._dequeue(uid)
        if (namespace := self.holders.pop(uid, None)) is not None:
            self._held[namespace] -= 1
            self._admit()

    def contended(self, namespace: str) -> bool:
        """Whether a slot that this namespace gave up would be taken."""
        return any(other == namespace or self._has_room(other) for other in self._queues)

    def _has_room(self, namespace: str) -> bool:
        return self._held[namespace] < self._namespace_limit

    def _admit(self) -> None:
        while len(self.holders) < self._limit and (with_room := list(filter(self._has_room, self._queues))):
            namespace = min(
                with_room, key=lambda it: (self._held[it], self._served.get(it, 0), self._queues[it][0])
            )
            ticket = self._queues[namespace][0]
            self._served[namespace] = next(self._turns)
            self.occupy(ticket)
            self._on_admit(ticket)

    def _dequeue(self, uid: str) -> None:
        if ticket := self._tickets.pop(uid, None):
            queue = self._queues[ticket.namespace]
            del queue[bisect.bisect_left(queue, ticket)]
            if not queue:
                del self._queues[ticket.namespace]
