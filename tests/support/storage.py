"""A stand-in for a thread's storage in Postgres. It outlives a run, so a second run is a restart."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from research_core.document import Document
from research_core.store.runs import RunSpec
from research_core.store.thread.ledger import Spend
from research_core.store.thread.records import TranscriptRow
from research_core.store.thread.report import Report
from research_core.store.transactions import Fence


def _as_jsonb(value: Any) -> Any:
    """Postgres keeps JSON's values, and not the order of its keys."""
    return json.loads(json.dumps(value, sort_keys=True))


class StandInStorage:
    spec: RunSpec

    def __init__(self, thread_id: str) -> None:
        self.fence = Fence(thread_id, 0)
        self.seconds = 0.0
        self.waits: list[str] = []
        """Each reason for waiting that the task's status would have shown."""
        self.transcript: list[TranscriptRow] = []
        self.ledger: dict[tuple[int, int], tuple[str, Spend]] = {}
        self._documents: dict[str, tuple[int, Document]] = {}
        self._learned: dict[str, Any] = {}
        self._report: Report | None = None

    def fork(self, thread_id: str) -> "StandInStorage":
        copy = StandInStorage(thread_id)
        copy.transcript, copy._documents = list(self.transcript), dict(self._documents)
        return copy

    def revision(self, thread_id: str, *, step: int, is_refresh: bool) -> "StandInStorage":
        """A fork that is to revise this thread's report, cut down as `store.forks` does it."""
        copy, report = self.fork(thread_id), self._report
        first = max((row.step for row in self.transcript if row.kind == "refresh"), default=-1)
        copy.transcript = [
            row for row in self.transcript if row.step >= first or row.kind in ("file", "question", "plan")
        ]
        body = {"kind": "baseline", "task": self.fence.thread_id, "isRefresh": is_refresh}
        body |= {"markdown": report.markdown, "evidence": report.evidence}
        copy.transcript.append(
            TranscriptRow(
                step=step,
                slot=-1,
                key="baseline",
                version=3,
                kind="baseline",
                summary="",
                tokens=0,
                body=body,
            )
        )
        return copy

    def saved_text(self, url: str) -> str:
        return self._documents[url][1].text

    async def beat(self, *, seconds: float, waiting: str | None) -> RunSpec:
        self.seconds = seconds
        if waiting and waiting not in self.waits:
            self.waits.append(waiting)
        return self.spec

    async def rows(self) -> list[TranscriptRow]:
        return sorted(self.transcript, key=lambda row: (row.step, row.slot))

    async def append(self, row: TranscriptRow, documents: Sequence[Document]) -> None:
        for document in documents:
            if row.replaces_pages or document.url not in self._documents:
                self._documents[document.url] = row.step, document
        self.transcript.append(replace(row, body=_as_jsonb(row.body)))

    async def document(self, url: str) -> Document:
        return self._documents[url][1]

    async def is_linked(self, url: str, *, before_step: int) -> bool:
        return any(step < before_step and url in it.links for step, it in self._documents.values())

    async def spent(self) -> Spend:
        return sum((spend for _, spend in self.ledger.values()), Spend())

    async def reserve(self, call: int, purpose: str, spend: Spend) -> None:
        self.ledger[self.fence.epoch, call] = purpose, replace(spend, estimated=True)

    async def settle(self, call: int, spend: Spend) -> None:
        purpose, _ = self.ledger[self.fence.epoch, call]
        self.ledger[self.fence.epoch, call] = purpose, spend

    async def learned(self) -> dict[str, Any]:
        return _as_jsonb(self._learned)

    async def save_learned(self, facts: dict[str, Any]) -> None:
        self._learned = _as_jsonb(facts)

    async def report(self) -> Report | None:
        return self._report

    async def save_report(self, report: Report) -> None:
        self._report = report
