"""The last known state of each watched object, by UID."""

import json
import zlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from research_core.api.base import GROUP
from research_core.api.status import Phase
from research_core.kube.client import Object
from research_core.kube.schedules import reissue_of

T = TypeVar("T")

_REMEMBERED_DELETIONS = 10_000


def controller_of(body: Object) -> Object:
    """The reference to the task or schedule that controls an object; empty if there is none."""
    for owner in body["metadata"].get("ownerReferences") or []:
        if owner.get("controller") and owner["apiVersion"].startswith(f"{GROUP}/"):
            return dict(owner)
    return {}


@dataclass(frozen=True, slots=True)
class Entry(Generic[T]):
    uid: str
    namespace: str
    name: str
    version: int
    owner: str | None
    value: T


@dataclass(frozen=True, slots=True)
class PackedTask:
    """A task as compressed JSON: thousands of finished ones are kept, and seldom opened."""

    phase: Phase
    stalled: str | None
    packed: bytes
    reissue_of: str | None = None

    @classmethod
    def of(cls, body: Object) -> Self:
        status = body.get("status") or {}
        phase = Phase(status.get("phase", Phase.PENDING))
        stalled = any(
            it["type"] == "Stalled" and it["status"] == "True" for it in status.get("conditions", [])
        )
        lean = body | {"metadata": body["metadata"] | {"managedFields": None}}
        reason = status.get("reason") if stalled and not phase.finished else None
        return cls(phase, reason, zlib.compress(json.dumps(lean).encode(), 1), reissue_of(body))

    def body(self) -> Object:
        body: Object = json.loads(zlib.decompress(self.packed))
        return body


class Cache(Generic[T]):
    """Watches, listings and the answers to our own writes all feed it, in any order; the newest wins."""

    def __init__(self, convert: Callable[[Object], T], on_change: Callable[[Entry[T]], None]) -> None:
        self._convert = convert
        self._on_change = on_change
        self._entries: dict[str, Entry[T]] = {}
        self._by_owner: dict[str | None, set[str]] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        self._muted: set[str] = set()

    def __iter__(self) -> Iterator[Entry[T]]:
        return iter(list(self._entries.values()))

    def get(self, uid: str) -> Entry[T] | None:
        return self._entries.get(uid)

    def owned_by(self, namespace: str, owner: str) -> list[Entry[T]]:
        """An owner reference from another namespace is a forgery."""
        entries = (self._entries[uid] for uid in self._by_owner.get(owner, ()))
        return [entry for entry in entries if entry.namespace == namespace]

    def put(self, body: Object) -> None:
        metadata = body["metadata"]
        uid, version = metadata["uid"], int(metadata["resourceVersion"])
        old = self._entries.get(uid)
        if uid in self._deleted or (old and old.version >= version):
            return
        owner = controller_of(body).get("uid")
        entry = Entry(uid, metadata["namespace"], metadata["name"], version, owner, self._convert(body))
        self._entries[uid] = entry
        if old and old.owner != owner:
            self._disown(old)
            self._on_change(old)
        self._by_owner.setdefault(owner, set()).add(uid)
        if uid not in self._muted and (not old or old.value != entry.value):
            self._on_change(entry)

    async def put_quietly(self, uid: str, write: Awaitable[Object]) -> None:
        """Store the answer to a write of our own, and report only the changes that others made meanwhile.

        The watch often brings the new version before the answer does, so reports wait until the write ends.
        """
        known = entry.version if (entry := self._entries.get(uid)) else 0
        self._muted.add(uid)
        try:
            self.put(written := await write)
            known = int(written["metadata"]["resourceVersion"])
        finally:
            self._muted.discard(uid)
            if (entry := self._entries.get(uid)) and entry.version > known:
                self._on_change(entry)

    def remove(self, uid: str) -> None:
        self._deleted[uid] = None  # a slow answer must not bring it back
        if len(self._deleted) > _REMEMBERED_DELETIONS:
            self._deleted.popitem(last=False)
        if entry := self._entries.pop(uid, None):
            self._disown(entry)
            self._on_change(entry)

    def _disown(self, entry: Entry[T]) -> None:
        self._by_owner[entry.owner].remove(entry.uid)
        if not self._by_owner[entry.owner]:
            del self._by_owner[entry.owner]
