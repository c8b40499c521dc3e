"""The ledger of model calls, which is what a run has spent."""

from dataclasses import dataclass
from decimal import Decimal

from research_core.store.database import Database
from research_core.store.transactions import Fence


@dataclass(frozen=True, kw_only=True)
class Spend:
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)
    estimated: bool = False

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            steps=self.steps + other.steps,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=self.cost + other.cost,
            estimated=self.estimated or other.estimated,
        )


async def total(database: Database, thread_id: str) -> Spend:
    (row,) = await database.query(
        """
        SELECT coalesce(sum(steps), 0) AS steps, coalesce(sum(input_tokens), 0) AS input_tokens,
               coalesce(sum(output_tokens), 0) AS output_tokens, coalesce(sum(cost), 0) AS cost,
               coalesce(bool_or(estimated), false) AS estimated
        FROM research.ledger WHERE thread_id = %s
        """,
        [thread_id],
    )
    return Spend(**row)


async def reserve(database: Database, fence: Fence, call: int, purpose: str, spend: Spend) -> None:
    await database.query(
        """
        INSERT INTO research.ledger
               (thread_id, epoch, call, purpose, steps, input_tokens, output_tokens, cost)
        VALUES (%(thread_id)s, %(epoch)s, %(call)s, %(purpose)s, %(steps)s, %(input_tokens)s,
                %(output_tokens)s, %(cost)s)
        ON CONFLICT DO NOTHING
        """,
        vars(fence) | vars(spend) | {"call": call, "purpose": purpose},
        fence=fence,
    )


async def settle(database: Database, fence: Fence, call: int, spend: Spend) -> None:
    await database.query(
        """
        UPDATE research.ledger SET steps = %(steps)s, input_tokens = %(input_tokens)s,
               output_tokens = %(output_tokens)s, cost = %(cost)s, estimated = %(estimated)s, settled = true
        WHERE thread_id = %(thread_id)s AND epoch = %(epoch)s AND call = %(call)s AND NOT settled
        """,
        vars(fence) | vars(spend) | {"call": call},
        fence=fence,
    )
