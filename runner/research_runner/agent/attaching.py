"""Read the user's own files, and save their text. Each is committed alone, so a crash repeats only one."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import count
from urllib.parse import quote

from research_core.document import FILE_SCHEME, Document
from research_core.redaction import redact_content
from research_core.text import one_line
from research_runner import attachments
from research_runner.assignment import Assignment
from research_runner.attachments import Loaded
from research_runner.errors import Draining
from research_runner.fingerprints import fingerprint
from research_runner.journal.entries import File
from research_runner.journal.journal import Journal, Record
from research_runner.model.meter import Meter
from research_runner.ownership import Ownership
from research_runner.tools.fetch import Fetcher, FetchError

IN_PART = "Only a part of it was read: the rest is hidden, scanned, or past a limit on size or time."
_TOO_LATE = "The time budget ran out before it was opened."

_Key = tuple[str, str]
"""A file's origin and name."""


@dataclass
class Attaching:
    """Reads the task's files at the start of a run."""

    task: Assignment
    journal: Journal
    fetcher: Fetcher
    meter: Meter
    ownership: Ownership
    _unchanged: dict[_Key, File] = field(default_factory=dict)
    """The files that earlier steps saved and that have not changed since."""

    async def read_all(self) -> list[File]:
        """The latest version of each file of the thread, those that earlier tasks saved included."""
        loaded = await asyncio.to_thread(attachments.load, self.task.attachments)
        await self._set_aside_what_changed(loaded)
        for file in loaded:
            await self.ownership.confirm()
            if self.ownership.stopping.is_set():
                raise Draining
            if not ((earlier := self._current().get((file.origin, file.name))) and earlier.url):
                position = sum(it.origin == file.origin and it.name < file.name for it in loaded)
                key = _key(self.task.origins.index(file.origin), position, file)
                await self.journal.once(key, partial(self._read, file))
            file.data.clear()
        return list(self._current().values())

    def _current(self) -> dict[_Key, File]:
        return self._unchanged | {(file.origin, file.name): file for file in self.journal.in_step(File)}

    async def _set_aside_what_changed(self, loaded: Sequence[Loaded]) -> None:
        task, saved = self.task, self.journal.known.library.files
        present, mounted = {(it.origin, it.name): it for it in loaded}, {it.origin for it in task.attachments}
        outdated = set()
        for key, file in saved.items():
            was_edited_out = file.thread == task.thread_id and file.origin not in task.origins
            if was_edited_out or (file.origin in mounted and key not in present):
                outdated.add(file.url)
                if file.url or file.why:
                    gone = File(thread=task.thread_id, origin=file.origin, name=file.name)
                    await self.journal.add(
                        _key(0, 0, Loaded(*key)), gone, f"no longer has the file {file.name}"
                    )
            elif (now := present.get(key)) and now.why != attachments.DELETED and now.sha256 != file.sha256:
                outdated.add(file.url)
        # A copy of a changed file is read again too, since the text that they shared is saved under one name.
        self._unchanged = {
            key: file for key, file in saved.items() if not (key in present and file.url in outdated)
        }

    async def _read(self, file: Loaded) -> Record[File]:
        entry = File(
            thread=self.task.thread_id,
            origin=file.origin,
            name=file.name,
            sha256=file.sha256,
            is_kept=file.is_kept,
        )
        if file.why:
            return _unread(entry, file.why)
        if self.meter.seconds_left("research") <= 0:
            return _unread(entry.model_copy(update={"is_postponed": True}), _TOO_LATE)
        try:
            document = await self.fetcher.read_file(self._address(file.name), file.name, file.data)
        except FetchError as error:
            return _unread(entry, error.reason)
        digest, others = await asyncio.to_thread(fingerprint, document.text), self._current().values()
        facts = {"fingerprint": digest, "why": IN_PART if document.truncated else ""}
        if original := next((it for it in others if it.fingerprint == digest), None):
            entry = entry.model_copy(update=facts | {"url": original.url, "title": original.title})
            return Record(entry, f"found the file {entry.name} to be a copy of {original.title}")
        document = _named_apart(document, {it.title for it in others})
        entry = entry.model_copy(update=facts | {"url": document.url, "title": document.title})
        return Record(entry, f"read the file {entry.name}", documents=[document])

    def _address(self, name: str) -> str:
        """An unused address for a file's text. A file with the same name, or a new version, gets a suffix."""
        taken = {*self.journal.known.titles, *(file.url for file in self.journal.in_step(File))}
        plain = FILE_SCHEME + "".join(it if it.isalnum() else quote(it, safe="") for it in name)
        return next(it for n in count(1) if (it := f"{plain}#{n}" if n > 1 else plain) not in taken)


def _named_apart(document: Document, taken: set[str]) -> Document:
    titles = (f"{document.title} ({n})" if n > 1 else document.title for n in count(1))
    return replace(document, title=next(title for title in titles if title not in taken))


def _unread(entry: File, why: str) -> Record[File]:
    why = one_line(redact_content(why).rstrip(".") + ".", 400)
    return Record(entry.model_copy(update={"why": why}), f"could not read the file {entry.name}: {why}")


def _key(origin: int, position: int, file: Loaded) -> str:
    """A journal key that sorts before `begin` and in the files' order, so files are numbered first."""
    identity = sha256(json.dumps([file.origin, file.name, file.sha256, file.why]).encode())
    return f"attach/{origin:03d}/{position:03d}/{identity.hexdigest()[:12]}"
