"""What the operator writes before it makes a pod."""

from research_core.store.database import Conn


async def raise_epoch(conn: Conn, thread_id: str, epoch: int) -> None:
    statement = (
        "UPDATE research.runs SET epoch = greatest(epoch, %s), orphaned_at = NULL WHERE thread_id = %s"
    )
    await conn.execute(statement, (epoch, thread_id))


async def let_go(conn: Conn, thread_id: str, epoch: int) -> None:
    """Let go for a runner that has died, to spare the next its wait. A locked row is left alone."""
    await conn.execute(
        """
        UPDATE research.holders SET held = false WHERE thread_id IN (
            SELECT thread_id FROM research.holders WHERE thread_id = %s AND epoch = %s AND held
            FOR NO KEY UPDATE SKIP LOCKED)
        """,
        (thread_id, epoch),
    )
