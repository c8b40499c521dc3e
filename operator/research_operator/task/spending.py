"""Spending that Postgres has lost. The task's status and its runners' exit notes still know of it."""

from decimal import Decimal
from functools import reduce

from research_core.api.launch import Tally
from research_core.api.status import Usage
from research_operator.task.observed import Observed

_MOST_STEPS = 100_000


def known(seen: Observed) -> Tally:
    """The least that the task has spent."""
    status = seen.task.status
    shown = _tally(status.usage or Usage(), 0)
    # Status counts turns, not the ledger's steps, so they stand in only where tokens show a loss.
    if status.progress and not _stored(seen).covers(shown):
        shown = shown.model_copy(update={"steps": min(status.progress.steps, _MOST_STEPS)})
    return reduce(Tally.at_least, (pod.note.spent for pod in seen.pods if pod.note), shown)


def is_lost(seen: Observed) -> bool:
    return not _stored(seen).covers(known(seen))


def _stored(seen: Observed) -> Tally:
    return _tally(seen.thread.final_usage, seen.thread.spent_steps) if seen.thread else Tally()


def _tally(usage: Usage, steps: int) -> Tally:
    return Tally.model_construct(
        steps=steps,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost=Decimal(usage.cost),
    )
