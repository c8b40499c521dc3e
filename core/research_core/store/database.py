"""A pool of connections whose every transaction runs under the retry policy."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Self, TypeVar
from urllib.parse import quote

import psycopg
from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from research_core.redaction import hide
from research_core.store.downtime import Downtime
from research_core.store.retry import RetryPolicy
from research_core.store.transactions import Fence, Scope, async_transaction

SCHEMA = "research"

T = TypeVar("T")
Conn = AsyncConnection[DictRow]
Params = Sequence[Any] | Mapping[str, Any] | None


class BadDatabaseUrl(ValueError):
    pass


def parse_url(url: str) -> dict[str, Any]:
    """The URL's settings. libpq's own complaint would quote the password, so it is not passed on."""
    problem = BadDatabaseUrl(
        "DATABASE_URL must look like postgresql://user:password@host:5432/database, "
        "with any of @ / : % ? # in the password percent-encoded"
    )
    try:
        settings = conninfo_to_dict(url.strip())
    except psycopg.ProgrammingError:
        raise problem from None
    # An unencoded @ or / moves a piece of the password into the host or the port.
    ports = str(settings.get("port", "")).replace(",", "")
    if not settings or "@" in str(settings.get("host", "")) or (ports and not ports.isdigit()):
        raise problem
    if password := settings.get("password"):
        hide(str(password))
        hide(quote(str(password), safe=""))
    return settings


def connection_settings(url: str) -> dict[str, Any]:
    return {
        "connect_timeout": 5,
        "target_session_attrs": "read-write",
        **parse_url(url),
        "client_encoding": "UTF8",
        "autocommit": True,
        "prepare_threshold": None,  # PgBouncer
        "row_factory": dict_row,
    }


async def try_login(url: str) -> None:
    """Open a new session and use it. A pool's open connections say nothing of whether that works."""
    try:
        async with asyncio.timeout(10), await AsyncConnection.connect(**connection_settings(url)) as conn:
            await conn.execute("SELECT 1")
    except TimeoutError:
        raise psycopg.OperationalError("a new session gave no answer in 10s") from None


class Database:
    """Transactions take turns on `size` connections, in the order in which they were asked for."""

    def __init__(self, url: str, *, size: int = 2, policy: RetryPolicy | None = None) -> None:
        self.policy = policy or RetryPolicy()
        self.pool: AsyncConnectionPool[Conn] = AsyncConnectionPool(
            kwargs=connection_settings(url),
            min_size=1,
            max_size=size,
            reconnect_timeout=2,  # the policy does the waiting; the pool's own backoff grows to minutes
            open=False,
        )
        self.downtime = Downtime()
        # Waiting here and not in the pool keeps a busy pool from passing for one that cannot connect.
        self._connections = asyncio.Semaphore(size)
        self._queue = asyncio.Semaphore(size)

    async def __aenter__(self) -> Self:
        await self.pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.pool.close(timeout=1)

    async def run(
        self,
        work: Callable[[Conn], Awaitable[T]],
        *,
        fence: Fence | None = None,
        schema: str | None = None,
        repeatable_read: bool = False,
        policy: RetryPolicy | None = None,
        urgent: bool = False,
    ) -> T:
        """Run `work` in one transaction. A commit's answer can be lost, so it must be safe to repeat.

        An `urgent` one skips the queue, and gets the next connection that is free.
        """
        scope = Scope(schema=schema, fence=fence, repeatable_read=repeatable_read)
        return await self._run(work, scope, policy or self.policy, urgent=urgent)

    async def read(self, work: Callable[[Conn], Awaitable[T]]) -> T:
        """As `run`, for work that is a single SELECT. It takes one round trip in place of four."""
        return await self._run(work, Scope(one_statement=True), self.policy, urgent=False)

    async def _run(
        self, work: Callable[[Conn], Awaitable[T]], scope: Scope, policy: RetryPolicy, *, urgent: bool
    ) -> T:
        async def once() -> T:
            async with (
                contextlib.nullcontext() if urgent else self._queue,
                self._connections,
                async_transaction(self.pool, scope, policy.operation_timeout) as conn,
            ):
                return await work(conn)

        with self.downtime.operation():
            return await policy.async_retrying()(once)

    async def query(
        self,
        statement: str,
        params: Params = None,
        *,
        fence: Fence | None = None,
        policy: RetryPolicy | None = None,
    ) -> list[DictRow]:
        """Run one statement, and return its rows if it has any."""

        async def work(conn: Conn) -> list[DictRow]:
            cursor = await conn.execute(statement, params)
            return await cursor.fetchall() if cursor.description is not None else []

        return await self.run(work, fence=fence, policy=policy)
