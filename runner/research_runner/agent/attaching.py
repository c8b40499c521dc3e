"""Read the user's own files, and save their text. Each is committed alone, so a crash repeats only one."""

import asyncio
import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from urllib.parse import quote

from research_core.api.launch import Attachment
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from research_core.document import FILE_SCHEME, Document
from research_core.logs import redact_content
from research_core.text import one_line
from research_runner.assignment import Assignment
from research_runner.errors import Draining
from research_runner.fingerprints import fingerprint
from research_runner.journal.entries import File
from research_runner.journal.journal import Journal, Record
from research_runner.model.meter import Meter
from research_runner.ownership import Ownership
from research_runner.tools.fetch import Fetcher, FetchError
from research_runner.tools.limits import MIB
from research_runner.wording import counted

IN_PART = "Only a part of it was read: the rest is past a limit on size or time, or has no readable text."
_TOO_LARGE = f"It is too large: a task's files may have {MAX_FILES_BYTES // MIB} MiB together."
_TOO_MANY = f"A task may have at most {MAX_FILES} files."
_TOO_LATE = "The time budget ran out before it was opened."


@dataclass(frozen=True)
class _Found:
    origin: str
    name: str
    paths: Sequence[Path]


@dataclass(frozen=True)
class Attaching:
    task: Assignment
    journal: Journal
    fetcher: Fetcher
    meter: Meter
    ownership: Ownership

    async def read_all(self) -> list[File]:
        """The latest version of each file of the thread, those that earlier tasks saved included."""
        found = [file for attachment in self.task.attachments for file in _files_of(attachment)]
        await self._take_away(found)
        room = MAX_FILES_BYTES
        for number, file in enumerate(found[:MAX_FILES]):
            room -= await self._read(file, number, room)
        if rest := found[MAX_FILES:]:
            others = f" and {counted(len(rest) - 1, 'more file')}" if rest[1:] else ""
            entry = self._entry(rest[0].origin, rest[0].name + others, why=_TOO_MANY)
            await self.journal.add(_key(MAX_FILES, entry), entry, f"left out {entry.name}")
        return list(self._latest().values())

    def _latest(self) -> dict[tuple[str, str], File]:
        in_step = {(file.origin, file.name): file for file in self.journal.in_step(File)}
        return self.journal.known.library.files | in_step

    def _entry(self, origin: str, name: str, *, why: str = "") -> File:
        return File(thread=self.task.thread_id, origin=origin, name=name, why=why)

    async def _take_away(self, found: Sequence[_Found]) -> None:
        """What is no longer in its ConfigMap, and what an edit has taken out of this very task."""
        present, mounted = {(it.origin, it.name) for it in found}, {it.origin for it in found}
        for place, file in self.journal.known.library.files.items():
            was_edited_out = file.thread == self.task.thread_id and file.origin not in self.task.origins
            if (file.url or file.why) and (
                was_edited_out or (file.origin in mounted and place not in present)
            ):
                entry = self._entry(*place)
                await self.journal.add(_key(0, entry), entry, f"no longer has the file {file.name}")

    async def _read(self, file: _Found, number: int, room: int) -> int:
        """The bytes that it takes of the limit."""
        await self.ownership.confirm()
        if self.ownership.stopping.is_set():
            raise Draining
        entry, earlier = self._entry(file.origin, file.name), self._latest().get((file.origin, file.name))
        try:
            data = await asyncio.to_thread(_content, file.paths, room)
        except FetchError as error:
            if not (earlier and earlier.url and error.reason != _TOO_LARGE):  # else its saved text serves
                unread = _unread(entry, error.reason)
                await self.journal.add(_key(number, entry), unread.entry, unread.summary)
            return 0
        entry, size = entry.model_copy(update={"sha256": sha256(data).hexdigest()}), len(data)
        if not (earlier and earlier.url and earlier.sha256 == entry.sha256):
            await self.journal.once(_key(number, entry), partial(self._extract, entry, data))
        return size

    async def _extract(self, entry: File, data: bytearray) -> Record[File]:
        if self.meter.seconds_left("research") <= 0:
            return _unread(entry.model_copy(update={"is_postponed": True}), _TOO_LATE)
        try:
            document = await self.fetcher.read_file(self._address(entry.name), entry.name, data)
        except FetchError as error:
            return _unread(entry, error.reason)
        mark = await asyncio.to_thread(fingerprint, document.text)
        others = [
            it for place, it in self._latest().items() if it.url and place != (entry.origin, entry.name)
        ]
        facts = {"fingerprint": mark, "why": IN_PART if document.truncated else ""}
        if twin := next((it for it in self._latest().values() if it.fingerprint == mark), None):
            entry = entry.model_copy(update=facts | {"url": twin.url, "title": twin.title})
            return Record(entry, f"read the file {entry.name}, which has the saved text of {twin.title}")
        document = _named_apart(document, {it.title for it in others})
        entry = entry.model_copy(update=facts | {"url": document.url, "title": document.title})
        return Record(entry, f"read the file {entry.name}", documents=[document])

    def _address(self, name: str) -> str:
        """A thread saves one text for each, so a namesake or a new version gets another."""
        taken = {*self.journal.known.titles, *(file.url for file in self.journal.in_step(File))}
        plain = FILE_SCHEME + "".join(it if it.isalnum() else quote(it, safe="") for it in name)
        return next(it for n in count(1) if (it := f"{plain}#{n}" if n > 1 else plain) not in taken)


def _files_of(attachment: Attachment) -> Iterator[_Found]:
    if attachment.folder is None:
        yield _Found(attachment.origin, _shown(attachment.name), [Path(it) for it in attachment.parts])
        return
    for path in sorted(Path(attachment.folder).glob("*")):
        if not path.name.startswith(".."):  # the kubelet's own folders
            yield _Found(attachment.origin, _shown(path.name), [path])


def _shown(name: str) -> str:
    """macOS spells an accent in a file's name as a character of its own."""
    line = redact_content(one_line(unicodedata.normalize("NFC", name), 1000)) or "unnamed"
    return line if len(line) <= 150 else f"{line[:130]}…{line[-19:]}"


def _content(paths: Sequence[Path], limit: int) -> bytearray:
    data = bytearray()
    try:
        if sum(path.stat().st_size for path in paths) > limit:
            raise FetchError(_TOO_LARGE)
        for path in paths:
            data += path.read_bytes()
    except OSError:
        raise FetchError("It was deleted before it could be opened.") from None
    return data


def _named_apart(document: Document, taken: set[str]) -> Document:
    titles = (f"{document.title} ({n})" if n > 1 else document.title for n in count(1))
    return replace(document, title=next(title for title in titles if title not in taken))


def _unread(entry: File, why: str) -> Record[File]:
    why = one_line(redact_content(why).rstrip(".") + ".", 400)
    return Record(entry.model_copy(update={"why": why}), f"could not read the file {entry.name}: {why}")


def _key(number: int, entry: File) -> str:
    """These sort before `begin`, and in the files' order, which gives the files the first source numbers."""
    identity = sha256(json.dumps([entry.origin, entry.name, entry.sha256, entry.why]).encode())
    return f"attach/{number:03d}/{identity.hexdigest()[:12]}"
