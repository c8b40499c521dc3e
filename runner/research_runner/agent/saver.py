"""The saver of the agent's checkpoints."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.base import id as ids
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from research_core.store.database import SCHEMA
from research_core.store.transactions import Scope
from research_runner.agent import state
from research_runner.checkpoints import AsyncResilientPostgresSaver
from research_runner.journal.postgres import PostgresStorage

T = TypeVar("T")


class Checkpoints(AsyncResilientPostgresSaver):
    """A thread's checkpoints on Postgres, each brought up to today's format as it is read."""

    def __init__(self, storage: PostgresStorage) -> None:
        super().__init__(
            storage.database.pool,
            schema=SCHEMA,
            fence=storage.fence,
            serde=JsonPlusSerializer(allowed_msgpack_modules=None),  # plain types only
        )
        self._database = storage.database

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if saved := await super().aget_tuple(config):
            saved.checkpoint["channel_values"] = state.upgrade(saved.checkpoint["channel_values"])
            _number_next_after(saved.checkpoint["id"])
        return saved

    async def _run(self, scope: Scope, operation: Callable[[AsyncPostgresSaver], Awaitable[T]]) -> T:
        """In turn with the runner's other transactions, since all share one connection."""
        return await self._database.run(
            lambda conn: operation(AsyncPostgresSaver(conn, serde=self.serde)),
            fence=scope.fence,
            schema=scope.schema,
            repeatable_read=scope.repeatable_read,
        )


def _number_next_after(checkpoint_id: str) -> None:
    """The latest checkpoint is the one with the highest id, and LangGraph makes ids from this node's clock.

    On a node that is behind the last one, new checkpoints would pass for older ones. LangGraph keeps its
    ids rising within one process only, and has no public way to tell it where the last process ended.
    """
    latest = max(ids._last_v6_timestamp or 0, ids.UUID(checkpoint_id).time)
    ids._last_v6_timestamp = latest  # type: ignore[assignment]
