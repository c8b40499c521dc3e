"""Find the threads that an installation owns, and remove those whose tasks are gone."""

from collections.abc import Sequence
from dataclasses import dataclass

from research_core.store.database import Conn


@dataclass(frozen=True, slots=True)
class Owned:
    thread_id: str
    namespace: str
    name: str
    deletion_policy: str
    has_login: bool
    orphaned_for: float | None
    """Seconds since the sweeper first found its task gone."""


async def owned(conn: Conn, installation: str, namespaces: Sequence[str]) -> list[Owned]:
    """The threads with something left to remove. A local run has no installation, and is never one."""
    cursor = await conn.execute(
        """
        SELECT thread_id, namespace, name, deletion_policy, l.salt IS NOT NULL AS has_login,
               extract(epoch FROM now() - orphaned_at)::float AS orphaned_for
        FROM research.runs LEFT JOIN research.logins l USING (thread_id)
        WHERE installation = %s AND (%s OR namespace = ANY(%s))
          AND (deletion_policy = 'Delete' OR l.salt IS NOT NULL)
        """,
        (installation, not namespaces, list(namespaces)),
    )
    return [Owned(**row) for row in await cursor.fetchall()]


async def mark_orphaned(conn: Conn, thread_id: str, *, orphaned: bool) -> None:
    statement = "UPDATE research.runs SET orphaned_at = CASE WHEN %s THEN now() END WHERE thread_id = %s"
    await conn.execute(statement, (orphaned, thread_id))


async def delete(conn: Conn, thread_id: str) -> None:
    """Its other rows cascade, and without them a runner that still lives can write nothing."""
    await conn.execute("DELETE FROM research.runs WHERE thread_id = %s", (thread_id,))


async def delete_inherited(
    conn: Conn, thread_id: str, *, installation: str, namespace: str, name: str
) -> None:
    """Remove the thread that a restored task took over from its namesake, and no thread of any other task."""
    await conn.execute(
        """
        DELETE FROM research.runs r
        WHERE thread_id = %s AND installation = %s AND namespace = %s AND name = %s
          AND deletion_policy = 'Delete'
          -- One that still has a role is left to the sweeper.
          AND NOT EXISTS (SELECT FROM research.logins WHERE thread_id = r.thread_id)
        """,
        (thread_id, installation, namespace, name),
    )
