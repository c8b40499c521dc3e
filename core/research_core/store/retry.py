"""The one retry policy for Postgres: which errors pass with time, and how long to wait for them."""

import logging
import re
from dataclasses import dataclass
from typing import Any

import psycopg
import tenacity
from psycopg import errors

from research_core.redaction import redact
from research_core.text import one_line

log = logging.getLogger(__name__)

# libpq gives no SQLSTATE for a failed connection, only the server's or its own words.
_REFUSED_FOR_GOOD = re.compile(
    r"authentication failed|no password supplied|no pg_hba\.conf entry|not permitted to log in"
    r"|(database|role|root certificate file) \S+ does not exist|permission denied for database"
    r"|no such (database|user)|certificate verify failed|does not match host name|invalid \S+ value"
    r"|server does not support SSL"
)
# Connection trouble, a rolled-back transaction, lack of resources, a shutdown, an I/O error.
_TRANSIENT_CLASSES = ("08", "40", "53", "57", "58")
_TRANSIENT_ERRORS = (
    errors.ReadOnlySqlTransaction,
    errors.IdleInTransactionSessionTimeout,
    errors.LockNotAvailable,
)


class DatabaseUnavailable(psycopg.OperationalError):
    """Postgres stayed away for longer than the policy waits."""


def is_transient(error: BaseException) -> bool:
    if not isinstance(error, psycopg.Error):
        return False
    if error.sqlstate:
        return error.sqlstate.startswith(_TRANSIENT_CLASSES) or isinstance(error, _TRANSIENT_ERRORS)
    return isinstance(error, psycopg.OperationalError) and not _REFUSED_FOR_GOOD.search(str(error))


def describe(error: BaseException | None) -> str:
    """An error as one line that is safe for a log or a status."""
    return one_line(redact(str(error)))


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    deadline: float = 300
    """Seconds after which an operation is not tried again."""
    max_retries: int | None = None
    """Give up sooner, after this many further tries."""
    retry_delay: float = 0.1
    """The first wait. Each is twice the last, plus jitter, up to five seconds or four times the first."""
    operation_timeout: float = 15
    """Seconds after which one try is cut off, since a stuck proxy never answers."""

    def retrying(self) -> tenacity.Retrying:
        return tenacity.Retrying(**self._rules())

    def async_retrying(self) -> tenacity.AsyncRetrying:
        return tenacity.AsyncRetrying(**self._rules())

    def _rules(self) -> dict[str, Any]:
        stop: tenacity.stop.stop_base = tenacity.stop_after_delay(self.deadline)
        if self.max_retries is not None:
            stop |= tenacity.stop_after_attempt(self.max_retries + 1)
        delay = self.retry_delay
        return {
            "retry": tenacity.retry_if_exception(is_transient),
            "stop": stop,
            "wait": tenacity.wait_exponential(delay, max(5, 4 * delay)) + tenacity.wait_random(0, delay),
            "before_sleep": _log_retry,
            "retry_error_callback": _give_up,
        }


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _log_retry(state: tenacity.RetryCallState) -> None:
    log.warning("Postgres: %s; trying again in %.1fs", describe(_error(state)), state.upcoming_sleep)


def _give_up(state: tenacity.RetryCallState) -> None:
    error = _error(state)
    raise DatabaseUnavailable(f"Postgres is unavailable: {describe(error)}") from error
