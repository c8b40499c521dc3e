"""All that a run keeps of its thread, behind one interface, so that the agent also runs in memory."""

from collections.abc import Sequence
from typing import Any, Protocol

from research_core.document import Document
from research_core.store.runs import RunSpec
from research_core.store.thread.ledger import Spend
from research_core.store.thread.records import TranscriptRow
from research_core.store.thread.report import Report
from research_core.store.transactions import Fence


class Storage(Protocol):
    """A write is durable once it returns, and raises Fenced if a later attempt has the thread."""

    fence: Fence

    async def beat(self, *, seconds: float, waiting: str | None) -> RunSpec: ...

    async def rows(self) -> list[TranscriptRow]:
        """The journal's rows, in the order of their steps."""

    async def append(self, row: TranscriptRow, documents: Sequence[Document]) -> None: ...

    async def document(self, url: str) -> Document: ...

    async def is_linked(self, url: str, *, before_step: int) -> bool: ...

    async def spent(self) -> Spend: ...

    async def reserve(self, call: int, purpose: str, spend: Spend) -> None: ...

    async def settle(self, call: int, spend: Spend) -> None: ...

    async def learned(self) -> dict[str, Any]: ...

    async def save_learned(self, facts: dict[str, Any]) -> None: ...

    async def report(self) -> Report | None: ...

    async def save_report(self, report: Report) -> None: ...
