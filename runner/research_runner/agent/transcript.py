"""The thread's transcript and pages. A result is committed here before its step ends.

So a step that runs again, after a crash, finds the results of its finished calls and repeats none.
"""

import logging
from collections import deque
from collections.abc import Iterable
from typing import Self

from research_core.logs import redact
from research_core.store.thread import records
from research_core.store.thread.records import PageRow, TranscriptRow
from research_core.text import clean_json, one_line
from research_runner.agent.entries import ENTRY, Entry
from research_runner.agent.notes import Notes
from research_runner.hold import Hold

log = logging.getLogger(__name__)


class Transcript:
    def __init__(self, hold: Hold, rows: Iterable[TranscriptRow]) -> None:
        self._hold = hold
        self._unread = deque(rows)
        self.step = -1
        self.notes = Notes()
        """What the steps before this one found."""
        self.current: dict[int, Entry] = {}
        """What this step has committed so far, by slot."""

    @classmethod
    async def load(cls, hold: Hold) -> Self:
        return cls(hold, await records.transcript(hold.database, hold.fence.thread_id))

    def advance(self, step: int) -> None:
        """Fold all earlier steps into the notes."""
        if step <= self.step:
            return
        for _, entry in sorted(self.current.items()):
            self.notes.add(entry)
        self.step, self.current = step, {}
        while self._unread and self._unread[0].step <= step:
            row = self._unread.popleft()
            if row.step < step:
                self.notes.add(ENTRY.validate_python(row.body))
            else:
                self.current[row.slot] = ENTRY.validate_python(row.body)

    async def commit(
        self,
        entry: Entry,
        summary: str,
        *,
        slot: int | None = None,
        tokens: int = 0,
        page: PageRow | None = None,
    ) -> None:
        """Parallel calls must name their slots; others take the next."""
        slot = max(self.current, default=-1) + 1 if slot is None else slot
        row = TranscriptRow(
            step=self.step,
            slot=slot,
            kind=entry.kind,
            summary=one_line(redact(summary)),
            tokens=tokens,
            body=clean_json(entry.model_dump(exclude_defaults=True)) | {"kind": entry.kind},
        )
        await records.append(self._hold.database, self._hold.fence, row, page)
        # Read back from its stored form, so that this attempt sees just what a later one would.
        self.current[slot] = ENTRY.validate_python(row.body)
        log.info("step %d: %s", self.step, row.summary)

    async def page(self, url: str) -> PageRow:
        return await records.page(self._hold.database, self._hold.fence.thread_id, url)

    async def is_linked(self, url: str) -> bool:
        return await records.is_linked(
            self._hold.database, self._hold.fence.thread_id, url, before_step=self.step
        )
