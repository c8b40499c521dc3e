"""Webhook messages that are not yet delivered, kept apart from their tasks, which may be deleted."""

from collections.abc import Sequence
from dataclasses import dataclass

from psycopg.types.json import Jsonb

from research_core.api.status import Notification
from research_core.store.database import Conn


@dataclass(frozen=True, kw_only=True)
class Message:
    task_uid: str
    profile: str
    payload: str
    notification: Notification


async def save(conn: Conn, installation: str, messages: Sequence[Message]) -> None:
    """Keep those that are pending, and drop the others."""
    for message in messages:
        state = message.notification
        if state.state != "Pending":
            statement = "DELETE FROM research.outbox WHERE task_uid = %s AND id = %s"
            await conn.execute(statement, (message.task_uid, state.id))
            continue
        await conn.execute(
            """
            INSERT INTO research.outbox VALUES (%s, %s, %s, %s, %s, %s)
            ON CONFLICT (task_uid, id) DO UPDATE SET notification = excluded.notification
            """,
            (state.id, installation, message.task_uid, message.profile, message.payload, Jsonb(state.wire())),
        )


async def pending(conn: Conn, installation: str) -> list[Message]:
    """Oldest first."""
    cursor = await conn.execute(
        """
        SELECT task_uid, profile, payload, notification FROM research.outbox
        WHERE installation = %s ORDER BY notification ->> 'time', id
        """,
        (installation,),
    )
    return [
        Message(notification=Notification.model_validate(row.pop("notification"), extra="ignore"), **row)
        for row in await cursor.fetchall()
    ]
