"""Taking a thread, keeping it and letting it go."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from psycopg import errors
from psycopg.types.json import Jsonb

from research_core.api.task import Brief
from research_core.store.database import Conn, Database
from research_core.store.retry import RetryPolicy
from research_core.store.runs import RunSpec
from research_core.store.transactions import GONE, CommitsLost, Fence, Fenced, why_not_held


async def assignment(database: Database, thread_id: str) -> tuple[Brief, datetime]:
    """What the thread asks, and when it was asked."""
    rows = await database.query(
        "SELECT brief, created_at FROM research.runs WHERE thread_id = %s", [thread_id]
    )
    if not rows:
        raise Fenced(GONE)
    return Brief.model_validate(rows[0]["brief"]), rows[0]["created_at"]


async def take(database: Database, fence: Fence, *, silent_for: float) -> Decimal | None:
    """Take the thread if its holder has let go or been silent that long; return its running time."""
    # The holder's epoch must be below ours, so that two runners never share one. After our own update
    # `below` rises by one, since its commit may have gone through although the transaction is run again.
    params = {"thread": fence.thread_id, "epoch": fence.epoch, "below": fence.epoch, "silence": silent_for}

    async def work(conn: Conn) -> Decimal | None:
        cursor = await conn.execute(
            """
            SELECT NOT held OR h.epoch = %(epoch)s OR %(silence)s = 0
                   OR heartbeat < now() - make_interval(secs => %(silence)s) AS free
            FROM research.holders h JOIN research.runs r USING (thread_id)
            WHERE thread_id = %(thread)s AND h.epoch < %(below)s AND r.epoch <= %(epoch)s
            """,
            params,
        )
        if not (row := await cursor.fetchone()):
            raise Fenced(GONE)
        if not row["free"]:
            return None
        await conn.execute("SET LOCAL lock_timeout = '1s'")
        try:
            async with conn.transaction():
                cursor = await conn.execute(
                    """
                    UPDATE research.holders SET epoch = %(epoch)s, held = true, heartbeat = now(),
                           waiting = NULL, failure_reason = NULL, failure_message = NULL,
                           commits = commits + 1
                    WHERE thread_id = %(thread)s AND epoch < %(below)s RETURNING seconds, commits
                    """,
                    params,
                )
                row = await cursor.fetchone()
        except errors.LockNotAvailable:
            await _end_frozen_writes(conn, fence)
            return None
        if not row:
            return None
        params["below"] = fence.epoch + 1
        if fence.commits:
            fence.commits.confirmed = row["commits"]
        return Decimal(row["seconds"])

    return await database.run(work)


async def _end_frozen_writes(conn: Conn, fence: Fence) -> None:
    # A runner frozen halfway through sending a statement is not idle, so no server timeout ends it.
    await conn.execute(
        """
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = %s AND usename = current_user AND datname = current_database()
        """,
        [fence.application_name],
    )


async def beat(database: Database, fence: Fence, *, seconds: float, waiting: str | None) -> RunSpec:
    """Show that the holder lives, and read what the operator may have changed.

    It goes ahead of the transactions that wait, so that a busy runner is never taken for a silent one.
    """

    async def work(conn: Conn) -> RunSpec:
        # The session's name lets a takeover end it, should it freeze while it locks the row.
        cursor = await conn.execute(
            """
            UPDATE research.holders h SET heartbeat = now(), seconds = greatest(seconds, %s), waiting = %s
            FROM research.runs r WHERE h.thread_id = %s AND h.epoch = %s AND r.thread_id = h.thread_id
            RETURNING r.epoch, r.budget, r.approval, h.commits, set_config('application_name', %s, true)
            """,
            (seconds, waiting, fence.thread_id, fence.epoch, fence.application_name),
        )
        if not (row := await cursor.fetchone()):
            raise await why_not_held(conn, fence)
        if fence.commits and row["commits"] < fence.commits.confirmed:
            raise CommitsLost
        return RunSpec.of(row)

    return await database.run(work, urgent=True)


async def learned(database: Database, thread_id: str) -> dict[str, Any]:
    rows = await database.query("SELECT learned FROM research.holders WHERE thread_id = %s", [thread_id])
    return rows[0]["learned"] if rows else {}


async def save_learned(database: Database, fence: Fence, facts: dict[str, Any]) -> None:
    await database.query(
        "UPDATE research.holders SET learned = %s WHERE thread_id = %s AND epoch = %s",
        (Jsonb(facts), fence.thread_id, fence.epoch),
    )


async def let_go(
    database: Database,
    fence: Fence,
    *,
    seconds: float,
    failure: tuple[str, str] | None = None,
    policy: RetryPolicy | None = None,
) -> None:
    await database.query(
        """
        UPDATE research.holders SET held = false, heartbeat = now(), seconds = greatest(seconds, %s),
               waiting = NULL, failure_reason = %s, failure_message = %s
        WHERE thread_id = %s AND epoch = %s
        """,
        (seconds, *(failure or (None, None)), fence.thread_id, fence.epoch),
        policy=policy,
    )
