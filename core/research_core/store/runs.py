"""A thread's row in `runs`: whose it is, what it asks, and its limits and epoch."""

from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from research_core.api.budget import Budget
from research_core.api.task import Approval, ResearchTask
from research_core.store.database import Conn
from research_core.text import clean_json

# A fork that an earlier release made has no record of its source's brief, so its own stands in.
SOURCE_BRIEF = "coalesce(source_brief, CASE WHEN forked_from IS NULL THEN '{}' ELSE brief END)"


@dataclass(frozen=True)
class RunSpec:
    """What can change while a runner works."""

    epoch: int
    budget: Budget
    approval: Approval

    @classmethod
    def of(cls, row: dict[str, Any]) -> "RunSpec":
        return cls(row["epoch"], Budget.model_validate(row["budget"]), row["approval"])


async def register(
    conn: Conn, task: ResearchTask, *, thread_id: str, installation: str | None, budget: Budget
) -> None:
    """Create the thread, or bring its budget and approval up to date."""
    await conn.execute(
        """
        INSERT INTO research.runs (thread_id, installation, namespace, name, labels, profile,
                                   deletion_policy, brief, budget, approval)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (thread_id) DO UPDATE SET budget = excluded.budget, approval = excluded.approval
        """,
        (
            thread_id,
            installation,
            *clean_json([task.metadata.namespace, task.metadata.name]),
            Jsonb(clean_json(task.metadata.labels)),
            clean_json(task.spec.profile),
            task.spec.deletion_policy,
            Jsonb(clean_json(task.spec.brief())),
            Jsonb(budget.wire()),
            task.spec.approval,
        ),
    )
    await conn.execute(
        # Looking first avoids waiting on a runner that is updating its row.
        """
        INSERT INTO research.holders (thread_id) SELECT %(thread)s
        WHERE NOT EXISTS (SELECT FROM research.holders WHERE thread_id = %(thread)s)
        ON CONFLICT DO NOTHING
        """,
        {"thread": thread_id},
    )


async def replace_brief(
    conn: Conn, thread_id: str, brief: dict[str, Any], *, source_brief: dict[str, Any]
) -> None:
    """A runner reads the brief only as it starts, so raise the epoch in the same transaction."""
    statement = "UPDATE research.runs SET brief = %s, source_brief = %s WHERE thread_id = %s"
    await conn.execute(statement, (Jsonb(clean_json(brief)), Jsonb(source_brief), thread_id))


async def next_epoch(conn: Conn, thread_id: str) -> int:
    """Give out an epoch above all earlier ones."""
    statement = "UPDATE research.runs SET epoch = epoch + 1 WHERE thread_id = %s RETURNING epoch"
    (row,) = await (await conn.execute(statement, (thread_id,))).fetchall()
    return int(row["epoch"])
