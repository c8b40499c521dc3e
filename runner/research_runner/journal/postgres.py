"""A thread's storage on Postgres. The statements are in `research_core.store.thread`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from research_core.document import Document
from research_core.store.database import Database
from research_core.store.retry import RetryPolicy
from research_core.store.runs import RunSpec
from research_core.store.thread import holder, ledger, records
from research_core.store.thread import report as reports
from research_core.store.thread.ledger import Spend
from research_core.store.thread.records import TranscriptRow
from research_core.store.thread.report import Report
from research_core.store.transactions import Fence


def connect(url: str, policy: RetryPolicy) -> Database:
    """A runner's one connection. Each write locks the holder's row, so more would only wait for it."""
    return Database(url, size=1, policy=policy)


@dataclass
class PostgresStorage:
    database: Database
    fence: Fence
    _earlier: Spend = field(default_factory=Spend)
    _calls: dict[int, Spend] = field(default_factory=dict)

    def known_spend(self) -> Spend:
        """What the ledger should hold, whatever Postgres has kept of it."""
        return sum(self._calls.values(), self._earlier)

    async def beat(self, *, seconds: float, waiting: str | None) -> RunSpec:
        return await holder.beat(self.database, self.fence, seconds=seconds, waiting=waiting)

    async def rows(self) -> list[TranscriptRow]:
        return await records.transcript(self.database, self.fence.thread_id)

    async def append(self, row: TranscriptRow, documents: Sequence[Document]) -> None:
        await records.append(self.database, self.fence, row, documents)

    async def document(self, url: str) -> Document:
        try:
            return await records.page(self.database, self.fence.thread_id, url)
        except LookupError:
            await self.database.query("SELECT", fence=self.fence)  # raises CommitsLost if that is why
            raise

    async def is_linked(self, url: str, *, before_step: int) -> bool:
        return await records.is_linked(self.database, self.fence.thread_id, url, before_step=before_step)

    async def spent(self) -> Spend:
        self._earlier, self._calls = await ledger.total(self.database, self.fence.thread_id), {}
        return self._earlier

    async def reserve(self, call: int, purpose: str, spend: Spend) -> None:
        await ledger.reserve(self.database, self.fence, call, purpose, spend)
        self._calls[call] = spend

    async def settle(self, call: int, spend: Spend) -> None:
        self._calls[call] = spend  # the call is billed even if this write fails
        await ledger.settle(self.database, self.fence, call, spend)

    async def learned(self) -> dict[str, Any]:
        return await holder.learned(self.database, self.fence.thread_id)

    async def save_learned(self, facts: dict[str, Any]) -> None:
        await holder.save_learned(self.database, self.fence, facts)

    async def report(self) -> Report | None:
        return await reports.load(self.database, self.fence.thread_id)

    async def save_report(self, report: Report) -> None:
        await reports.save(self.database, self.fence, report)
