"""The journal makes a step safe to run again: each piece of its work is done once, under a key.

A result is committed before its step ends. After a crash LangGraph runs the step anew, and `once` hands
back what was committed in place of calling anything. Parallel work commits in any order, so a step's
entries join `known` only when the step is over, and in the order of their keys. Work may outlast the step
that began it: its entry then belongs to the step in which it is committed.
"""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar, cast

from research_core.document import Document
from research_core.redaction import redact
from research_core.store.thread.records import TranscriptRow
from research_core.store.thread.report import Report
from research_core.text import clean_json, one_line
from research_runner.errors import BudgetSpent, too_new
from research_runner.journal import upgrades
from research_runner.journal.entries import ENTRY, BudgetStop, Entry, Withheld
from research_runner.journal.fold import Knowledge
from research_runner.journal.storage import Storage

log = logging.getLogger(__name__)

E = TypeVar("E", bound=Entry, covariant=True)
K = TypeVar("K", bound=Entry)
T = TypeVar("T")


@dataclass(frozen=True)
class Record(Generic[E]):
    """An entry, and what is committed with it."""

    entry: E
    summary: str
    """One line for the log and the task's history."""
    tokens: int = 0
    documents: Sequence[Document] = ()


class Journal:
    def __init__(self, storage: Storage, rows: Iterable[TranscriptRow]) -> None:
        self._storage = storage
        self._unread = deque(rows)
        self._entries: dict[str, Entry] = {}
        self._next_slot = 0
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._committing = asyncio.Lock()
        self._report: Report | None = None
        self.step = -1
        self.known = Knowledge()
        """What the steps before this one found."""

    @classmethod
    async def load(cls, storage: Storage) -> Self:
        rows = await storage.rows()
        if (newest := max((row.version for row in rows), default=0)) > upgrades.VERSION:
            raise too_new("transcript", newest, upgrades.VERSION)
        return cls(storage, rows)

    async def once(self, key: str, work: Callable[[], Awaitable[Record[K]]]) -> K:
        """This step's entry under `key`. If there is none, `work` is run and its record committed."""
        async with self._locks[key]:
            if key in self._entries:
                return cast(K, self._entries[key])
            record = await work()
            async with self._committing:
                return cast(K, await self._commit(key, record))

    async def add(self, key: str, entry: K, summary: str) -> K:
        """Like `once`, for an entry that takes no work to make."""

        async def work() -> Record[K]:
            return Record(entry, summary)

        return await self.once(key, work)

    async def add_budget_stop(self, spent: BudgetSpent) -> None:
        await self.add("budget", BudgetStop(resource=spent.resource, cause=spent.cause), str(spent))

    def in_step(self, kind: type[T]) -> list[T]:
        """What this step has committed so far, in the order of the keys."""
        return [entry for entry in self._in_order() if isinstance(entry, kind)]

    def unquotable(self) -> set[str]:
        """The addresses that no request may quote: withheld pages, this step's too, and excluded ones."""
        return {*self.known.withheld, *self.known.excluded, *(it.url for it in self.in_step(Withheld))}

    @property
    def is_behind(self) -> bool:
        """Whether an earlier attempt committed entries to steps after this one."""
        return bool(self._unread)

    async def advance(self, step: int) -> None:
        """Fold all earlier steps into `known`, and take up what `step` committed in an earlier attempt."""
        async with self._committing:  # a row on its way to Postgres already names its step
            while self._unread and self._unread[0].step <= step:
                row = upgrades.upgrade(self._unread.popleft())
                self._begin(row.step)
                self._entries[row.key or ""] = ENTRY.validate_python(row.body)
                self._next_slot = row.slot + 1
            self._begin(step)

    async def document(self, url: str) -> Document:
        return await self._storage.document(url)

    async def has_seen(self, url: str) -> bool:
        """Whether an earlier step met the address: as a search result, a source, or a link in one."""
        if url in self.known.offered or url in self.known.leads_to:
            return True
        return await self._storage.is_linked(url, before_step=self.step)

    async def report(self) -> Report | None:
        # Once the operator has seen the last checkpoint, this task's login may be gone.
        return self._report or await self._storage.report()

    async def save_report(self, report: Report) -> None:
        await self._storage.save_report(report)
        self._report = report

    def _begin(self, step: int) -> None:
        if step > self.step:
            for entry in self._in_order():
                self.known.add(entry)
            self.step, self._entries, self._next_slot = step, {}, 0
            self._locks.clear()

    def _in_order(self) -> list[Entry]:
        # By length first, so that call/10 follows call/9.
        keys = sorted(self._entries, key=lambda key: (key.partition("/")[0], len(key), key))
        return [self._entries[key] for key in keys]

    async def _commit(self, key: str, record: Record[Entry]) -> Entry:
        slot, self._next_slot = self._next_slot, self._next_slot + 1
        row = TranscriptRow(
            step=self.step,
            slot=slot,
            key=key,
            version=upgrades.VERSION,
            kind=record.entry.kind,
            summary=one_line(redact(record.summary)),
            tokens=record.tokens,
            body=clean_json(record.entry.model_dump(exclude_defaults=True)) | {"kind": record.entry.kind},
        )
        await self._storage.append(row, record.documents)
        # Read back from its stored form, so that this attempt sees just what a later one would.
        self._entries[key] = ENTRY.validate_python(row.body)
        log.info("step %d: %s", self.step, row.summary)
        return self._entries[key]
