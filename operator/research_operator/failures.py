"""What a failed reconcile means: wait for something to come back, retry, or stop until something changes."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

import psycopg
from pydantic import ValidationError

from research_core.api.base import explain
from research_core.api.budget import seconds
from research_core.api.reasons import Reason
from research_core.kube.client import ApiError, Object
from research_core.store.outages import Cause, Outage
from research_core.store.retry import describe, is_transient
from research_operator.runtime import metrics
from research_operator.runtime.lease import LeaseLost

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 15


class Handling(StrEnum):
    WAIT = "wait"
    """Something that the operator needs is away, and comes back by itself."""
    RETRY = "retry"
    """Nobody foresaw it, and it may pass."""
    TERMINAL = "terminal"
    """The same input gives the same error, so only an edit or a repair helps."""


@dataclass(frozen=True)
class Failure:
    handling: Handling
    reason: Reason
    message: str


def database_message(cause: Cause) -> str:
    return (
        f"Progress is unknown: {cause.summary}. Nothing is lost, and the task goes on when it can. "
        "`kubectl research doctor` shows the error and its remedy."
    )


def admission_down(error: ApiError) -> Failure | None:
    """The rest of the API server's message changes with each try, and would rewrite every waiting task."""
    if not (webhook := re.search(r'failed calling webhook "([^"]+)"', str(error))):
        return None
    message = (
        f"The admission webhook {webhook[1]} does not answer, so the API server refuses the operator's "
        "requests here. Work goes on when it is back. Repair it, or exempt this namespace."
    )
    return Failure(Handling.WAIT, Reason.ADMISSION_UNAVAILABLE, message)


def classify(error: Exception) -> Failure:
    what = explain(error) if isinstance(error, ValidationError) else describe(error)
    what = f"{type(error).__name__}: {what}".rstrip(".: ")
    if isinstance(error, ApiError):
        if failure := admission_down(error):
            return failure
        if error.unavailable or error.status in (401, 409):
            message = f"Waiting for the API server, which did not take a request: {describe(error)}"
            return Failure(Handling.WAIT, Reason.API_UNAVAILABLE, message)
    if isinstance(error, psycopg.Error) and is_transient(error):
        return Failure(Handling.WAIT, Reason.DATABASE_UNAVAILABLE, database_message(Outage.of(error).cause))
    is_bad_request = isinstance(error, ApiError) and error.status in (413, 422)
    if is_bad_request or isinstance(error, ValidationError | psycopg.DataError):
        message = (
            f"The operator cannot go on with this: {what}. It tries again after an edit, "
            "and at each sweep. Nothing is lost."
        )
        return Failure(Handling.TERMINAL, Reason.CANNOT_RECONCILE, message)
    message = f"The operator failed, and will try again: {what}. Its log has more."
    return Failure(Handling.RETRY, Reason.RECONCILE_ERROR, message)


def note(error: Exception, kind: str) -> Failure:
    """Classify, log and count."""
    failure = classify(error)
    if isinstance(error, ApiError | psycopg.Error):
        log.warning("Will try again (%s): %s", failure.handling, describe(error))
    else:
        log.error("Reconciling failed; will try again (%s)", failure.handling, exc_info=error)
    metrics.RECONCILE_ERRORS.labels(kind).inc()
    return failure


async def keep_running(loop: Callable[[], Awaitable[None]]) -> None:
    """A background loop that fails starts again, and does not take reconciling down with it."""
    while True:
        try:
            await loop()
        except LeaseLost:
            raise
        except Exception as error:
            note(error, "sweep")
            await asyncio.sleep(_LONGEST_WAIT)


@dataclass
class Backoff:
    """One object's failed reconciles in a row, and when to try the next."""

    failure: Failure
    until: datetime
    generation: int
    count: int = 1
    has_event: bool = False

    @classmethod
    def after(
        cls, failure: Failure, earlier: "Backoff | None", body: Object, *, sweep: str, now: datetime
    ) -> Self:
        count = earlier.count + 1 if earlier else 1
        wait = min(_FIRST_WAIT * 2 ** min(count - 1, 10), _LONGEST_WAIT)
        until = now + timedelta(seconds=seconds(sweep) if failure.handling is Handling.TERMINAL else wait)
        generation = body["metadata"]["generation"]
        if earlier and earlier.failure.reason is failure.reason:  # the words may change with each try
            return cls(earlier.failure, until, generation, count, earlier.has_event)
        return cls(failure, until, generation, count)

    def is_in_force(self, body: Object, now: datetime) -> bool:
        """Writing the failure into the status wakes the object again, which must not cut the wait short."""
        return body["metadata"]["generation"] == self.generation and now < self.until
