"""Drop-in LangGraph savers that ride out Postgres restarts, failovers and dead connections.

Each operation is one transaction, run by the stock saver under the retry policy. The stock saver's
writes are upserts, so repeating one whose answer was lost is safe.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
)
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.postgres.base import MIGRATIONS
from langgraph.checkpoint.serde.base import SerializerProtocol
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from research_core.store.retry import DatabaseUnavailable, RetryPolicy
from research_core.store.schema import SETUP_LOCK, create_schema
from research_core.store.transactions import Fence, Fenced, Scope, async_transaction, transaction

__all__ = ["AsyncResilientPostgresSaver", "DatabaseUnavailable", "Fence", "Fenced", "ResilientPostgresSaver"]

T = TypeVar("T")
Pool = TypeVar("Pool")

# CONCURRENTLY cannot run in a transaction, and deadlocks with the set-ups that wait for the lock.
_MIGRATIONS = [statement.replace(" CONCURRENTLY", "") for statement in MIGRATIONS]


class _Scopes:
    def __init__(self, schema: str | None, fence: Fence | None) -> None:
        self.read = Scope(schema=schema)
        self.write = Scope(schema=schema, fence=fence)
        self.prune = replace(self.write, repeatable_read=True)


class _Resilient(Generic[Pool]):
    """`schema` holds the tables; with `fence`, a write raises Fenced once a higher epoch has the thread."""

    def __init__(
        self,
        pool: Pool,
        max_retries: int | None = None,
        retry_delay: float = RetryPolicy.retry_delay,
        *,
        deadline: float = RetryPolicy.deadline,
        operation_timeout: float = RetryPolicy.operation_timeout,
        schema: str | None = None,
        fence: Fence | None = None,
        serde: SerializerProtocol | None = None,
    ) -> None:
        super().__init__(pool, serde=serde)  # type: ignore[call-arg]  # the stock saver's
        self._pool = pool
        self._scopes = _Scopes(schema, fence)
        self.policy = RetryPolicy(
            deadline=deadline,
            max_retries=max_retries,
            retry_delay=retry_delay,
            operation_timeout=operation_timeout,
        )


class ResilientPostgresSaver(_Resilient[ConnectionPool[Any]], PostgresSaver):
    """For a ConnectionPool."""

    def _run(self, scope: Scope, operation: Callable[[PostgresSaver], T]) -> T:
        def once() -> T:
            with transaction(self._pool, scope, self.policy.operation_timeout) as conn:
                return operation(PostgresSaver(conn, serde=self.serde))

        return self.policy.retrying()(once)

    def setup(self) -> Self:  # type: ignore[override]
        def operation(saver: Any) -> None:
            saver.conn.execute(SETUP_LOCK)
            if schema := self._scopes.read.schema:
                saver.conn.execute(create_schema(schema, saver.conn))
            saver.MIGRATIONS = _MIGRATIONS
            saver.setup()

        self._run(self._scopes.read, operation)
        return self

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._run(self._scopes.read, lambda saver: saver.get_tuple(config))

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        # Read whole, so that a retry never yields a checkpoint twice.
        yield from self._run(self._scopes.read, lambda saver: tuple(saver.list(config, **options)))

    def get_delta_channel_history(self, **options: Any) -> Mapping[str, DeltaChannelHistory]:
        return self._run(self._scopes.read, lambda saver: saver.get_delta_channel_history(**options))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return self._run(
            self._scopes.write, lambda saver: saver.put(config, checkpoint, metadata, new_versions)
        )

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self._run(self._scopes.write, lambda saver: saver.put_writes(config, writes, task_id, task_path))

    def delete_thread(self, thread_id: str) -> None:
        self._run(self._scopes.write, lambda saver: saver.delete_thread(thread_id))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        self._run(self._scopes.prune, lambda saver: saver.prune(thread_ids, strategy=strategy))


class AsyncResilientPostgresSaver(_Resilient[AsyncConnectionPool[Any]], AsyncPostgresSaver):
    """For an AsyncConnectionPool."""

    async def _run(self, scope: Scope, operation: Callable[[AsyncPostgresSaver], Awaitable[T]]) -> T:
        async def once() -> T:
            async with async_transaction(self._pool, scope, self.policy.operation_timeout) as conn:
                return await operation(AsyncPostgresSaver(conn, serde=self.serde))

        return await self.policy.async_retrying()(once)

    async def setup(self) -> Self:  # type: ignore[override]
        async def operation(saver: Any) -> None:
            await saver.conn.execute(SETUP_LOCK)
            if schema := self._scopes.read.schema:
                await saver.conn.execute(create_schema(schema, saver.conn))
            saver.MIGRATIONS = _MIGRATIONS
            await saver.setup()

        await self._run(self._scopes.read, operation)
        return self

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._run(self._scopes.read, lambda saver: saver.aget_tuple(config))

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        async def operation(saver: Any) -> list[CheckpointTuple]:
            return [found async for found in saver.alist(config, **options)]

        for found in await self._run(self._scopes.read, operation):
            yield found

    async def aget_delta_channel_history(self, **options: Any) -> Mapping[str, DeltaChannelHistory]:
        return await self._run(self._scopes.read, lambda saver: saver.aget_delta_channel_history(**options))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await self._run(
            self._scopes.write, lambda saver: saver.aput(config, checkpoint, metadata, new_versions)
        )

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await self._run(
            self._scopes.write, lambda saver: saver.aput_writes(config, writes, task_id, task_path)
        )

    async def adelete_thread(self, thread_id: str) -> None:
        await self._run(self._scopes.write, lambda saver: saver.adelete_thread(thread_id))

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await self._run(self._scopes.prune, lambda saver: saver.aprune(thread_ids, strategy=strategy))
