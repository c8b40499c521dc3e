"""One try at a transaction on a pooled connection: scoped, fenced, and cut off if it hangs."""

import asyncio
import contextlib
import os
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import AsyncConnection, AsyncCursor, Connection, Cursor, sql
from psycopg.rows import tuple_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool, PoolTimeout

GONE = "a later attempt has taken this run over, or it was deleted"

_POOL_PATIENCE = 1.0
_CHECK_FENCE = "SELECT FROM research.holders WHERE thread_id = {} AND epoch = {} FOR SHARE"
_COUNT_COMMIT = """
    UPDATE research.holders SET commits = commits + 1 WHERE thread_id = {} AND epoch = {} RETURNING commits
"""


class Fenced(Exception):
    """A later attempt has taken the thread over, or it was deleted."""


class CommitsLost(Exception):
    def __init__(self) -> None:
        super().__init__("Postgres has lost commits, as after a failover to a standby that lagged")


@dataclass
class Commits:
    """How many of a thread's writes Postgres has confirmed. `holders.commits` must never show fewer."""

    confirmed: int = 0


@dataclass(frozen=True)
class Fence:
    """The right to write one thread, for as long as no higher epoch has taken it."""

    thread_id: str
    epoch: int
    commits: Commits | None = field(default=None, compare=False)
    """With this, an async write raises CommitsLost instead of building on writes that are gone."""

    @property
    def application_name(self) -> str:
        return f"research:{self.thread_id}"


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What holds inside one transaction. Nothing outlives it, so PgBouncer may share the session."""

    schema: str | None = None
    fence: Fence | None = None
    repeatable_read: bool = False
    one_statement: bool = False
    """The work is one statement and needs none of the above, so it is a transaction by itself."""

    def preamble(self, *, counted: bool = False) -> sql.Composed:
        """The opening statements, as one round trip. With a fence, the last locks the holder's row."""
        # A frozen client must not keep its locks.
        statements: list[sql.Composable] = [sql.SQL("SET LOCAL idle_in_transaction_session_timeout = '30s'")]
        if self.repeatable_read:
            statements.append(sql.SQL("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
        if self.schema:
            statements.append(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(self.schema)))
        if fence := self.fence:
            lock = _COUNT_COMMIT if counted else _CHECK_FENCE
            statements.append(sql.SQL("SET LOCAL application_name = {}").format(fence.application_name))
            statements.append(sql.SQL(lock).format(fence.thread_id, fence.epoch))
        return sql.SQL("; ").join(statements)


@contextlib.contextmanager
def transaction(pool: ConnectionPool[Any], scope: Scope, timeout: float) -> Iterator[Connection[Any]]:
    try:
        conn = pool.getconn(_POOL_PATIENCE)
    except PoolTimeout:
        # A pool hides why it cannot connect, and a wrong password must not be waited out.
        Connection.connect(**_probe(pool)).close()
        conn = pool.getconn(timeout)
    try:
        with _severable(conn) as sever:
            timer = threading.Timer(timeout, sever)
            timer.daemon = True
            timer.start()
            try:
                with conn.transaction(), conn.cursor(row_factory=tuple_row) as cursor:
                    cursor.execute(scope.preamble(), prepare=False)
                    _skip_to_last_result(cursor)
                    if scope.fence and not cursor.rowcount:
                        raise Fenced(GONE)
                    yield conn
            finally:
                timer.cancel()
    except psycopg.Error as error:
        if _affects_the_whole_pool(conn, error):
            pool.drain()
        raise
    finally:
        pool.putconn(conn)


@contextlib.asynccontextmanager
async def async_transaction(
    pool: AsyncConnectionPool[Any], scope: Scope, timeout: float
) -> AsyncIterator[AsyncConnection[Any]]:
    try:
        conn = await pool.getconn(_POOL_PATIENCE)
    except PoolTimeout:
        await (await AsyncConnection.connect(**_probe(pool))).close()
        conn = await pool.getconn(timeout)
    try:
        with _severable(conn) as sever:
            timer = asyncio.get_running_loop().call_later(timeout, sever)
            try:
                async with contextlib.nullcontext() if scope.one_statement else conn.transaction():
                    number = 0 if scope.one_statement else await _open_scope(conn, scope)
                    yield conn
                if scope.fence and (commits := scope.fence.commits):
                    commits.confirmed = max(commits.confirmed, number)
            finally:
                timer.cancel()
    except psycopg.Error as error:
        if _affects_the_whole_pool(conn, error):
            await pool.drain()
        raise
    finally:
        await pool.putconn(conn)


async def _open_scope(conn: AsyncConnection[Any], scope: Scope) -> int:
    """Send the preamble and check the fence. Returns this commit's number, or 0 if they are not counted."""
    commits = scope.fence.commits if scope.fence else None
    async with conn.cursor(row_factory=tuple_row) as cursor:
        await cursor.execute(scope.preamble(counted=commits is not None), prepare=False)
        if not scope.fence:
            return 0
        _skip_to_last_result(cursor)
        if (row := await cursor.fetchone()) is None:
            raise await why_not_held(conn, scope.fence)
    if commits and row[0] <= commits.confirmed:
        raise CommitsLost
    return int(row[0]) if commits else 0


def _skip_to_last_result(cursor: Cursor[Any] | AsyncCursor[Any]) -> None:
    while cursor.nextset():
        pass


async def why_not_held(conn: AsyncConnection[Any], fence: Fence) -> Fenced | CommitsLost:
    """Epochs only rise, so an earlier holder means that the takeover itself was lost."""
    earlier = "SELECT FROM research.holders WHERE thread_id = %s AND epoch < %s"
    was_lost = fence.commits and (await conn.execute(earlier, (fence.thread_id, fence.epoch))).rowcount
    return CommitsLost() if was_lost else Fenced(GONE)


def _probe(pool: ConnectionPool[Any] | AsyncConnectionPool[Any]) -> dict[str, Any]:
    if not isinstance(pool.conninfo, str) or callable(pool.kwargs):
        raise PoolTimeout("the pool has no connection")
    return {"conninfo": pool.conninfo, "connect_timeout": 5, **(pool.kwargs or {})}


def _affects_the_whole_pool(conn: Connection[Any] | AsyncConnection[Any], error: psycopg.Error) -> bool:
    """After a restart or a failover the pool's other connections are as useless, and each costs a try."""
    return conn.closed or isinstance(error, psycopg.errors.ReadOnlySqlTransaction)


@contextlib.contextmanager
def _severable(conn: Connection[Any] | AsyncConnection[Any]) -> Iterator[Callable[[], None]]:
    """A way to fail the call in flight. Cancelling it would need the server, which may be gone."""
    with socket.socket(fileno=os.dup(conn.fileno())) as duplicate:

        def sever() -> None:
            with contextlib.suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)

        yield sever
