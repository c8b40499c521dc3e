"""Start one thread from another's state. The source is only read."""

from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from research_core.api.task import ResearchTask
from research_core.store.database import Conn
from research_core.store.progress import count
from research_core.store.runs import SOURCE_BRIEF
from research_core.store.thread.records import PAGE_COLUMNS
from research_core.text import clean_json, one_line

# For each table that a fork copies: its columns beside thread_id, and which of the source's rows.
# A migration that adds a column adds it here too; a test compares the two.
COPIES = {
    "checkpoints": (
        "checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata",
        "checkpoint_ns = '' AND checkpoint_id BETWEEN %(first_checkpoint)s AND %(checkpoint)s",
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
    "transcript": (
        "step, slot, key, version, kind, summary, tokens, body, created_at",
        # Problems are of the source's status, not the fork's. The operator looks up the other three kinds.
        """
        step <= %(step)s AND kind <> 'problems'
        AND (step >= %(first_step)s OR kind IN ('file', 'question', 'plan'))
        """,
    ),
    "pages": (f"url, step, {PAGE_COLUMNS}", "step <= %(step)s"),
    "replaced_pages": (
        f"url, step, replaced_at, {PAGE_COLUMNS}",
        "replaced_at <= %(step)s AND %(first_checkpoint)s = ''",
    ),
}
_BASELINE_VERSION = 3
"""The version of the runner's journal in which the baseline's entry is written."""


class CheckpointNotFound(Exception):
    pass


@dataclass(frozen=True)
class Source:
    thread_id: str
    brief: dict[str, Any]
    source_brief: dict[str, Any]
    has_checkpoint: bool
    has_report: bool


@dataclass(frozen=True)
class Baseline:
    """Asks that the fork revise the source's report, in place of writing another."""

    task: str
    is_refresh: bool


async def find(conn: Conn, task: ResearchTask, installation: str) -> Source | None:
    """A task's thread. One that was restored from a backup has a new UID, and its status names the old one.

    A status can be forged, so the thread that it names counts only if it is of the same namespace.
    """
    cursor = await conn.execute(
        f"""
        SELECT thread_id, brief, {SOURCE_BRIEF} AS source_brief,
               EXISTS (SELECT FROM research.checkpoints c WHERE c.thread_id = r.thread_id) AS has_checkpoint,
               EXISTS (SELECT FROM research.reports p WHERE p.thread_id = r.thread_id) AS has_report
        FROM research.runs r
        WHERE thread_id = %(uid)s
           OR (thread_id = %(named)s AND namespace = %(namespace)s AND installation = %(installation)s)
        ORDER BY thread_id = %(uid)s LIMIT 1
        """,
        {
            "uid": task.metadata.uid,
            "named": clean_json(task.status.thread_id),
            "namespace": task.metadata.namespace,
            "installation": installation,
        },
    )
    row = await cursor.fetchone()
    return Source(**row) if row else None


async def fork(
    conn: Conn,
    thread_id: str,
    *,
    source: str,
    checkpoint: str | None,
    brief: dict[str, Any],
    source_brief: dict[str, Any] | None = None,
    baseline: Baseline | None = None,
) -> None:
    """Fill a registered thread, once. Needs repeatable read, since the source may be running."""
    inherited = None if source_brief is None else Jsonb(clean_json(source_brief))
    marked = await conn.execute(
        """
        UPDATE research.runs SET forked_from = %s, brief = %s, source_brief = %s
        WHERE thread_id = %s AND forked_from IS NULL
        """,
        (source, Jsonb(clean_json(brief)), inherited, thread_id),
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
    values |= {"first_checkpoint": "", "first_step": -1}
    if baseline:
        # A refresh begins by recording all that it takes over, so the steps before the last one are not
        # needed. Copying them would make a watch's threads grow with every run.
        values |= {
            "first_checkpoint": chosen["checkpoint_id"],
            "first_step": await _last_refresh(conn, source),
        }
    for table, (columns, rows) in COPIES.items():
        await conn.execute(
            f"INSERT INTO research.{table} (thread_id, {columns}) "
            f"SELECT %(thread)s, {columns} FROM research.{table} WHERE thread_id = %(source)s AND {rows}",
            values,
        )
    await _restore_replaced_pages(conn, values)
    await _copy_later_files(conn, values)
    if baseline:
        await _add_baseline(conn, values, baseline)


async def before_publishing(conn: Conn, thread_id: str) -> str | None:
    """If the thread ends with a refresh's or a reissue's report, the checkpoint before that."""
    cursor = await conn.execute(
        """
        SELECT parent_checkpoint_id FROM (
            SELECT * FROM research.checkpoints WHERE thread_id = %s AND checkpoint_ns = ''
            ORDER BY checkpoint_id DESC LIMIT 1) AS latest
        WHERE EXISTS (SELECT FROM research.transcript t WHERE t.thread_id = latest.thread_id
                      AND t.kind = 'refreshed' AND t.step::text = latest.metadata ->> 'step')
        """,
        (thread_id,),
    )
    row = await cursor.fetchone()
    return row["parent_checkpoint_id"] if row else None


async def _last_refresh(conn: Conn, thread_id: str) -> int:
    cursor = await conn.execute(
        "SELECT max(step) AS step FROM research.transcript WHERE thread_id = %s AND kind = 'refresh'",
        (thread_id,),
    )
    row = await cursor.fetchone()
    return int(row["step"]) if row and row["step"] is not None else -1


async def _add_baseline(conn: Conn, values: dict[str, Any], baseline: Baseline) -> None:
    """The report as it was published joins the fork's last step, in a slot that no runner uses."""
    # What the source did in that step would read, in this task's history, as if it were its own.
    await conn.execute(
        "UPDATE research.transcript SET summary = '', tokens = 0 "
        "WHERE thread_id = %(thread)s AND step = %(step)s",
        values,
    )
    summary = one_line(f"took over the report of {baseline.task}")
    await conn.execute(
        """
        INSERT INTO research.transcript (thread_id, step, slot, key, version, kind, summary, body)
        SELECT %(thread)s, %(step)s, -2000000, 'baseline', %(version)s, 'baseline', %(summary)s,
               jsonb_build_object('kind', 'baseline', 'task', %(task)s::text, 'isRefresh', %(is_refresh)s,
                                  'markdown', markdown, 'evidence', evidence)
        FROM research.reports WHERE thread_id = %(source)s
        ON CONFLICT DO NOTHING
        """,
        values | vars(baseline) | {"version": _BASELINE_VERSION, "summary": summary},
    )


async def _restore_replaced_pages(conn: Conn, values: dict[str, Any]) -> None:
    """A fork from before a page was read again gets the text that the source had then."""
    await conn.execute(
        f"""
        INSERT INTO research.pages (thread_id, url, step, {PAGE_COLUMNS})
        SELECT %(thread)s, url, step, {PAGE_COLUMNS} FROM research.replaced_pages
        WHERE thread_id = %(source)s AND step <= %(step)s AND replaced_at > %(step)s
        ON CONFLICT DO NOTHING
        """,
        values,
    )


async def _copy_later_files(conn: Conn, values: dict[str, Any]) -> None:
    """An upload is deleted once its text is saved, so a fork from before that step needs the text too.

    The entries join the fork's last step, with slots that no runner uses and keys that sort last.
    """
    await conn.execute(
        """
        INSERT INTO research.transcript (thread_id, step, slot, key, version, kind, summary, body)
        SELECT %(thread)s, %(step)s, n - 1000000, 'attach/' || lpad(n::text, 30, '0'),
               version, kind, summary, body
        FROM (SELECT *, row_number() OVER (ORDER BY step, slot) + (
                  SELECT count(*) FROM research.transcript WHERE thread_id = %(thread)s AND step = %(step)s
              ) AS n
              FROM research.transcript
              WHERE thread_id = %(source)s AND step > %(step)s AND kind = 'file') AS later
        """,
        values,
    )
    columns = f"url, {PAGE_COLUMNS}"
    await conn.execute(
        f"INSERT INTO research.pages (thread_id, step, {columns}) "
        f"SELECT %(thread)s, %(step)s, {columns} FROM research.pages "
        "WHERE thread_id = %(source)s AND step > %(step)s AND starts_with(url, 'file:') "
        "ON CONFLICT DO NOTHING",
        values,
    )
