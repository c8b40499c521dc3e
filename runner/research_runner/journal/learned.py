"""What a thread's runners have found out about their servers, kept so that a restart need not pay again.

It is no entry of the journal, because a fork must not inherit it: a retry follows a mended server.
"""

import asyncio
from hashlib import sha256
from typing import Any, Self

from research_core.api.base import Model
from research_runner.journal.storage import Storage


def server_id(settings: Model) -> str:
    """A hash of a server's settings in the profile. Any change to them makes it another server."""
    return sha256(settings.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


class Learned:
    def __init__(self, storage: Storage, facts: dict[str, Any]) -> None:
        self._storage = storage
        self._facts = facts
        self._saving = asyncio.Lock()

    @classmethod
    async def load(cls, storage: Storage) -> Self:
        return cls(storage, await storage.learned())

    def about(self, settings: Model) -> dict[str, Any]:
        return dict(self._facts.get(server_id(settings), {}))

    async def save(self, settings: Model, facts: dict[str, Any]) -> None:
        async with self._saving:
            if facts != self.about(settings):
                self._facts[server_id(settings)] = facts
                await self._storage.save_learned(self._facts)
