"""A thread's records: its transcript and its pages. Nothing in them is ever lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from research_core.api.status import Progress
from research_core.document import Document
from research_core.store.database import Conn, Database
from research_core.store.transactions import Fence

PAGE_COLUMNS = "title, text, links, sha256, fetched_at, published_at, truncated, places, etag, last_modified"
"""Beside the thread, the address and the step."""
_PAGE_VALUES = ", ".join(f"%({column})s" for column in PAGE_COLUMNS.split(", "))
_SAVE = f"""
    INSERT INTO research.pages (thread_id, url, step, {PAGE_COLUMNS})
    VALUES (%(thread)s, %(url)s, %(step)s, {_PAGE_VALUES}) ON CONFLICT DO NOTHING
"""
_THE_EARLIER = "thread_id = %(thread)s AND url = %(url)s AND step < %(step)s"
_REPLACE = f"""
    WITH kept AS (
        INSERT INTO research.replaced_pages (thread_id, url, step, replaced_at, {PAGE_COLUMNS})
        SELECT thread_id, url, step, %(step)s, {PAGE_COLUMNS} FROM research.pages WHERE {_THE_EARLIER})
    UPDATE research.pages SET (step, {PAGE_COLUMNS}) = (%(step)s, {_PAGE_VALUES}) WHERE {_THE_EARLIER}
"""


@dataclass(frozen=True, kw_only=True)
class TranscriptRow:
    step: int
    slot: int
    key: str | None
    version: int
    kind: str
    summary: str
    tokens: int
    body: dict[str, Any]

    @property
    def replaces_pages(self) -> bool:
        """Otherwise the first text of an address is the one that stays."""
        return self.kind == "reread"


async def append(database: Database, fence: Fence, row: TranscriptRow, pages: Sequence[Document]) -> None:
    """Commit a call's result, together with the pages that it fetched."""
    place = {"thread": fence.thread_id, "step": row.step}

    async def work(conn: Conn) -> None:
        for page in pages:
            values = place | vars(page) | {"places": Jsonb(page.places)}
            await conn.execute(_REPLACE if row.replaces_pages else _SAVE, values)
        await conn.execute(
            """
            INSERT INTO research.transcript (thread_id, step, slot, key, version, kind, summary, tokens, body)
            VALUES (%(thread)s, %(step)s, %(slot)s, %(key)s, %(version)s, %(kind)s, %(summary)s, %(tokens)s,
                    %(body)s)
            ON CONFLICT DO NOTHING
            """,
            place | vars(row) | {"body": Jsonb(row.body)},
        )

    await database.run(work, fence=fence)


async def transcript(database: Database, thread_id: str) -> list[TranscriptRow]:
    rows = await database.query(
        """
        SELECT step, slot, key, version, kind, summary, tokens, body FROM research.transcript
        WHERE thread_id = %s ORDER BY step, slot
        """,
        [thread_id],
    )
    return [TranscriptRow(**row) for row in rows]


async def page(database: Database, thread_id: str, url: str) -> Document:
    """Raises LookupError if there is none."""
    rows = await database.query(
        f"SELECT url, {PAGE_COLUMNS} FROM research.pages WHERE thread_id = %s AND url = %s", (thread_id, url)
    )
    if not rows:
        raise LookupError(f"the saved page {url} is gone")
    places = [(start, name) for start, name in rows[0].pop("places")]
    return Document(**rows[0], places=places)


async def is_linked(database: Database, thread_id: str, url: str, *, before_step: int) -> bool:
    """Whether a saved page links to `url`. It is most often the latest."""
    statement = """
        SELECT 1 FROM (SELECT links FROM research.pages WHERE thread_id = %s AND step < %s
                       ORDER BY step DESC OFFSET 0) newest_first
        WHERE %s = ANY(links) LIMIT 1
    """
    return bool(await database.query(statement, (thread_id, before_step, url)))


async def progress(database: Database, thread_id: str) -> Progress | None:
    rows = await database.query(
        """
        SELECT checkpoint_id, checkpoint->'ts' AS checkpoint_time, state.*
        FROM research.checkpoints, jsonb_to_record(checkpoint->'channel_values')
             AS state (stage text, steps integer, searches integer, pages integer)
        WHERE thread_id = %s AND state.stage IS NOT NULL ORDER BY checkpoint_id DESC LIMIT 1
        """,
        [thread_id],
    )
    return Progress.model_validate(rows[0]) if rows else None


async def problems(database: Database, thread_id: str) -> dict[str, Any]:
    """By the names that a task's status gives them."""
    rows = await database.query(
        """
        SELECT body->'unread' AS unread, body->'warnings' AS warnings FROM research.transcript
        WHERE thread_id = %s AND kind = 'problems' ORDER BY step DESC LIMIT 1
        """,
        [thread_id],
    )
    return dict(rows[0]) if rows else {}


async def plan(database: Database, thread_id: str) -> dict[str, list[str] | None]:
    """By the names that a task's status gives its parts."""
    rows = await database.query(
        """
        SELECT body->'questions' AS plan, body->'assumptions' AS assumptions, body->'outline' AS outline
        FROM research.transcript
        WHERE thread_id = %s AND kind IN ('question', 'plan') ORDER BY step DESC LIMIT 1
        """,
        [thread_id],
    )
    return dict(rows[0]) if rows else {}
