"""Put spending back into a ledger that has lost it, after a failover or a restore."""

from decimal import Decimal

from research_core.api.launch import Tally
from research_core.store import roles
from research_core.store.database import Conn

_MOST_TOKENS_A_ROW = 2**31 - 1


async def tally(conn: Conn, thread_id: str) -> Tally:
    cursor = await conn.execute(
        """
        SELECT coalesce(sum(steps), 0) AS steps, coalesce(sum(input_tokens), 0) AS input_tokens,
               coalesce(sum(output_tokens), 0) AS output_tokens, coalesce(sum(cost), 0) AS cost,
               (SELECT coalesce(max(seconds), 0)::float FROM research.holders
                WHERE thread_id = %(thread)s) AS seconds
        FROM research.ledger WHERE thread_id = %(thread)s
        """,
        {"thread": thread_id},
    )
    (row,) = await cursor.fetchall()
    return Tally.model_construct(**row)


async def top_up(conn: Conn, thread_id: str, known: Tally) -> None:
    """Raise the thread's totals to at least `known`, with rows of epoch 0 and the purpose `lost`."""
    stored = await tally(conn, thread_id)
    if stored.covers(known) and known.seconds <= stored.seconds:
        return
    await _lock_holder(conn, thread_id)
    statement = "UPDATE research.holders SET seconds = greatest(seconds, %s) WHERE thread_id = %s"
    await conn.execute(statement, (known.seconds, thread_id))
    if stored.covers(known):
        return
    # With no commits counted, a runner that started from the smaller totals stops, as after any loss.
    await conn.execute("UPDATE research.holders SET commits = 0 WHERE thread_id = %s", (thread_id,))
    await conn.execute(
        """
        INSERT INTO research.ledger
               (thread_id, epoch, call, purpose, steps, input_tokens, output_tokens, cost, settled)
        SELECT %(thread)s, 0, last + n, 'lost', (n <= %(steps)s)::integer,
               (n = 1)::integer * %(input)s, (n = 1)::integer * %(output)s, (n = 1)::integer * %(cost)s, true
        FROM generate_series(1, greatest(%(steps)s::integer, 1)) AS n,  -- a row holds one step at most
             (SELECT coalesce(max(call), 0) AS last FROM research.ledger
              WHERE thread_id = %(thread)s AND epoch = 0) AS earlier
        """,
        {
            "thread": thread_id,
            "steps": known.steps - stored.steps,
            "input": min(max(known.input_tokens - stored.input_tokens, 0), _MOST_TOKENS_A_ROW),
            "output": min(max(known.output_tokens - stored.output_tokens, 0), _MOST_TOKENS_A_ROW),
            "cost": max(known.cost - stored.cost, Decimal(0)),
        },
    )


async def _lock_holder(conn: Conn, thread_id: str) -> None:
    """A frozen or hostile runner may hold the row, and must not tie up a connection that all tasks share."""
    await conn.execute("SET LOCAL lock_timeout = '250ms'")
    free = "SELECT FROM research.holders WHERE thread_id = %s FOR NO KEY UPDATE SKIP LOCKED"
    if not (await conn.execute(free, (thread_id,))).rowcount:
        await roles.end_sessions(conn, thread_id)
