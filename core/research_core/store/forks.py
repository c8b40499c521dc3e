"""Start one thread from another's state. The source is only read."""

from typing import Any

from psycopg.types.json import Jsonb

from research_core.store.database import Conn
from research_core.store.progress import count
from research_core.text import clean_json

# For each table that a fork copies: its columns beside thread_id, and which of the source's rows.
# A migration that adds a column adds it here too; a test compares the two.
COPIES = {
    "checkpoints": (
        "checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata",
        "checkpoint_ns = '' AND checkpoint_id <= %(checkpoint)s",
    ),
    "checkpoint_blobs": (
        "checkpoint_ns, channel, version, type, blob",
        """
        checkpoint_ns = '' AND (channel, version) IN (
            SELECT key, value FROM research.checkpoints, jsonb_each_text(
                CASE jsonb_typeof(checkpoint -> 'channel_versions')
                    WHEN 'object' THEN checkpoint -> 'channel_versions' END)
            WHERE thread_id = %(thread)s)
        """,
    ),
    "transcript": ("step, slot, key, version, kind, summary, tokens, body, created_at", "step <= %(step)s"),
    "pages": (
        "url, step, title, text, links, sha256, fetched_at, published_at, truncated",
        "step <= %(step)s",
    ),
}


class CheckpointNotFound(Exception):
    pass


async def brief_of(conn: Conn, thread_id: str) -> dict[str, Any] | None:
    cursor = await conn.execute("SELECT brief FROM research.runs WHERE thread_id = %s", (thread_id,))
    row = await cursor.fetchone()
    return dict(row["brief"]) if row else None


async def fork(
    conn: Conn,
    thread_id: str,
    *,
    source: str,
    checkpoint: str | None,
    brief: dict[str, Any],
    source_brief: dict[str, Any] | None = None,
) -> None:
    """Fill a registered thread, once. Needs repeatable read, since the source may be running."""
    marked = await conn.execute(
        """
        UPDATE research.runs SET forked_from = %s, brief = %s, source_brief = %s
        WHERE thread_id = %s AND forked_from IS NULL
        """,
        (source, Jsonb(clean_json(brief)), source_brief and Jsonb(clean_json(source_brief)), thread_id),
    )
    if not marked.rowcount:
        return
    cursor = await conn.execute(
        """
        SELECT checkpoint_id, left(metadata ->> 'step', 16) AS step FROM research.checkpoints
        WHERE thread_id = %s AND checkpoint_ns = '' AND checkpoint_id = coalesce(%s, checkpoint_id)
        ORDER BY checkpoint_id DESC LIMIT 1
        """,
        (source, clean_json(checkpoint)),
    )
    if (chosen := await cursor.fetchone()) is None:
        if checkpoint is not None:
            raise CheckpointNotFound(checkpoint)
        return
    step = -1 if chosen["step"] == "-1" else count(chosen["step"])  # LangGraph's input checkpoint is -1
    values = {"thread": thread_id, "source": source, "checkpoint": chosen["checkpoint_id"], "step": step}
    for table, (columns, rows) in COPIES.items():
        await conn.execute(
            f"INSERT INTO research.{table} (thread_id, {columns}) "
            f"SELECT %(thread)s, {columns} FROM research.{table} WHERE thread_id = %(source)s AND {rows}",
            values,
        )
