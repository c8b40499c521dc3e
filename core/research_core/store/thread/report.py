"""A thread's report. Committing it is what makes a run a success."""

from dataclasses import dataclass

from psycopg.types.json import Jsonb

from research_core.api.budget import Budget
from research_core.api.reasons import Reason
from research_core.store.database import Database
from research_core.store.transactions import Fence


@dataclass(frozen=True, kw_only=True)
class Report:
    markdown: str
    evidence: str
    reason: Reason
    message: str
    budget: Budget


async def save(database: Database, fence: Fence, report: Report) -> None:
    await database.query(
        """
        INSERT INTO research.reports (thread_id, markdown, evidence, reason, message, budget)
        VALUES (%(thread_id)s, %(markdown)s, %(evidence)s, %(reason)s, %(message)s, %(budget)s)
        ON CONFLICT (thread_id) DO UPDATE SET markdown = excluded.markdown, evidence = excluded.evidence,
            reason = excluded.reason, message = excluded.message, budget = excluded.budget, created_at = now()
        """,
        vars(fence) | vars(report) | {"reason": report.reason.value, "budget": Jsonb(report.budget.wire())},
        fence=fence,
    )


async def load(database: Database, thread_id: str) -> Report | None:
    statement = (
        "SELECT markdown, evidence, reason, message, budget FROM research.reports WHERE thread_id = %s"
    )
    for row in await database.query(statement, [thread_id]):
        row["reason"], row["budget"] = Reason(row["reason"]), Budget.model_validate(row["budget"])
        return Report(**row)
    return None
