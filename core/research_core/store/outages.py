"""Why Postgres cannot be used, and what to do about it."""

import re
from dataclasses import dataclass
from enum import Enum

import psycopg
from psycopg import errors

from research_core.store.database import Conn
from research_core.store.retry import describe, is_transient

# A failed connection has no SQLSTATE. These are the words of Postgres, PgBouncer, Supavisor and Neon.
_FULL = re.compile(
    r"too many (clients|connections)|remaining connection slots|no more connections allowed"
    r"|max ?client ?(conn|s ?(reached|InSessionMode))|max_client_conn",
    re.IGNORECASE,
)
_READ_ONLY = re.compile(r"read-only|hot standby mode")


class Cause(Enum):
    """A summary names no host or user, so that a task's status may show it."""

    UNREACHABLE = (
        "Postgres does not answer",
        "Check that it is up, and the URL that `database` in the Helm values gives.",
    )
    READ_ONLY = (
        "Postgres is read-only",
        "Free or enlarge its disk, end the failover, or point `database` in the Helm values at the primary.",
    )
    NO_CONNECTIONS = (
        "Postgres has no free connection",
        "Raise max_connections, end other clients' sessions, or lower maxConcurrentTasks in the Helm values.",
    )
    NO_STANDBY = (
        "Postgres cannot commit, as it waits for a synchronous standby",
        "Bring the standby back, or take it out of synchronous_standby_names.",
    )
    SCHEMA = (
        "The schema in Postgres is not this release's",
        "Use the release that migrated it. If it is gone, restore it, or restart the operator for a new one.",
    )
    REFUSED = (
        "Postgres refuses the operator",
        "Check the user, its password and its rights, and `database` in the Helm values.",
    )

    def __init__(self, summary: str, remedy: str) -> None:
        self.summary, self.remedy = summary, remedy


@dataclass(frozen=True)
class Outage:
    cause: Cause
    detail: str
    """The error itself, for admins."""

    @classmethod
    def of(cls, error: psycopg.Error) -> "Outage":
        detail = describe(error)
        if _FULL.search(str(error)):
            return cls(Cause.NO_CONNECTIONS, detail)
        if _READ_ONLY.search(str(error)):
            return cls(Cause.READ_ONLY, detail)
        return cls(Cause.UNREACHABLE if is_transient(error) else Cause.REFUSED, detail)


async def require_writable(conn: Conn) -> None:
    """A session that only reads would never notice that the server has stopped taking writes."""
    if (await conn.execute("SELECT WHERE current_setting('transaction_read_only') = 'on'")).rowcount:
        raise errors.ReadOnlySqlTransaction("the server is read-only")


async def stuck_commits(conn: Conn) -> Outage | None:
    """Asked of the server's list of sessions, since a write of our own would be stuck as well."""
    cursor = await conn.execute(
        """
        SELECT FROM pg_stat_activity
        WHERE wait_event = 'SyncRep' AND datname = current_database() AND query_start < now() - interval '1s'
        """
    )
    return Outage(Cause.NO_STANDBY, "sessions are in the wait event SyncRep") if cursor.rowcount else None
