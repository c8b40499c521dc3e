"""The conditions in the status of a task or a schedule."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from research_core.api.status import Condition

Truth = Literal["True", "False", "Unknown"]


def truth_of(holds: bool) -> Truth:
    return "True" if holds else "False"


def next_condition(
    old: Sequence[Condition],
    name: str,
    truth: Truth,
    reason: str,
    message: str,
    *,
    generation: int,
    now: datetime,
) -> Condition:
    """It keeps the transition time that it has in `old`, unless its truth has changed."""
    unchanged = (it.last_transition_time for it in old if (it.type, it.status) == (name, truth))
    return Condition(
        type=name,
        status=truth,
        reason=reason,
        message=message,
        last_transition_time=next(unchanged, now.replace(microsecond=0)),
        observed_generation=generation,
    )
