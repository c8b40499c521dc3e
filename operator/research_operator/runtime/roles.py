"""Make the tasks' database roles, and remember why Postgres last refused to."""

import contextlib
from collections.abc import Iterator
from functools import partial

from research_core.api.settings import Settings
from research_core.store import roles
from research_core.store.database import Database


class Roles:
    def __init__(self, settings: Settings) -> None:
        self.refusal: roles.CannotIsolate | None = None
        self._plain = settings.role_password == "plain"
        self._has_group = False

    async def set_up(self, database: Database) -> None:
        """Create the group that holds their rights, and grant those."""
        self._has_group = False
        with self._trying():
            await database.run(roles.set_up)
        self._has_group = True

    async def create(self, database: Database, thread_id: str, password: str) -> None:
        if not self._has_group or self.refusal:  # the admin may have mended the cause since
            await self.set_up(database)
        with self._trying(password):
            await database.run(
                partial(roles.create, thread_id=thread_id, password=password, plain=self._plain)
            )
        self.refusal = None

    @contextlib.contextmanager
    def _trying(self, password: str = "") -> Iterator[None]:
        try:
            with roles.explaining_refusals(password):
                yield
        except roles.CannotIsolate as refusal:
            self.refusal = refusal
            raise
