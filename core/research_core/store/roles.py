"""Each task's own database role, and the group that holds the rights of them all."""

import contextlib
import logging
import re
from collections.abc import Iterator

import psycopg
from psycopg import errors, sql

from research_core.store.database import Conn
from research_core.store.retry import is_transient
from research_core.store.schema import SETUP_LOCK
from research_core.store.transactions import Fence
from research_core.text import one_line

log = logging.getLogger(__name__)

# A runner needs one. The rest is room for its replacement, and for sessions that a lost node left open.
CONNECTION_LIMIT = 9

# UPDATE is granted by column: on a whole table it would allow LOCK TABLE, and so stall every task.
_GRANTS = """
    GRANT USAGE ON SCHEMA research TO {group};
    GRANT SELECT ON research.runs, research.holders TO {group};
    GRANT SELECT, INSERT ON research.transcript, research.pages, research.checkpoints,
        research.checkpoint_blobs, research.checkpoint_writes, research.reports, research.ledger TO {group};
    GRANT SELECT, INSERT ON research.replaced_pages TO {group};
    GRANT UPDATE (step, title, text, links, sha256, fetched_at, published_at, truncated, places, etag,
        last_modified) ON research.pages TO {group};
    GRANT UPDATE (epoch, held, heartbeat, seconds, waiting, failure_reason, failure_message, learned,
        commits) ON research.holders TO {group};
    GRANT UPDATE (checkpoint, metadata) ON research.checkpoints TO {group};
    GRANT UPDATE (channel, type, blob) ON research.checkpoint_writes TO {group};
    GRANT UPDATE (markdown, evidence, reason, message, budget, created_at) ON research.reports TO {group};
    GRANT UPDATE (steps, input_tokens, output_tokens, cost, estimated, settled) ON research.ledger TO {group}
"""


class CannotIsolate(Exception):
    """Postgres will not give a task a role of its own."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem}. {remedy}")
        self.problem, self.remedy = problem, remedy


@contextlib.contextmanager
def explaining_refusals(password: str = "") -> Iterator[None]:
    """Put this around a whole transaction, since Neon refuses only at its commit."""
    try:
        yield
    except psycopg.Error as error:
        if is_transient(error) or not error.sqlstate:
            raise
        said = error.diag.message_primary or ""  # the rest may quote the statement
        said = one_line(re.sub(rf"SCRAM-SHA-256\$\S+|{re.escape(password) or '(?!)'}", "***", said))
        remedy = "Give the database user the right that it lacks, or set database.isolation: shared."
        if re.search("password|plain ?text", said, re.IGNORECASE):
            remedy = "Set database.rolePassword: plain in the Helm values, or database.isolation: shared."
        raise CannotIsolate(f"Postgres refuses a role for each task: {said.rstrip('.')}", remedy) from None


def role_name(thread_id: str) -> str:
    """The row-level policies derive the thread from this name."""
    return f"research_{thread_id}"


async def require_createrole(conn: Conn) -> None:
    statement = "SELECT FROM pg_roles WHERE rolname = current_user AND (rolcreaterole OR rolsuper)"
    if not (await conn.execute(statement)).rowcount:
        raise CannotIsolate(
            "The database user lacks CREATEROLE, which a role for each task needs",
            "Grant it, or choose database.isolation: shared.",
        )


async def set_up(conn: Conn) -> None:
    """Create the group and grant its rights."""
    await require_createrole(conn)
    await conn.execute(SETUP_LOCK)
    name = await _group(conn)
    group = sql.Identifier(name)
    if not await _exists(conn, name):
        await conn.execute(sql.SQL("CREATE ROLE {} NOLOGIN").format(group))
    await conn.execute(sql.SQL(_GRANTS).format(group=group))
    shut_out = "SELECT current_database() WHERE NOT has_database_privilege(%s, current_database(), 'CONNECT')"
    if row := await (await conn.execute(shut_out, (name,))).fetchone():
        database = sql.Identifier(row["current_database"])
        await conn.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(database, group))


async def record_login(conn: Conn, thread_id: str) -> None:
    """Note that the thread has a login to revoke, and give it a salt."""
    await conn.execute("INSERT INTO research.logins VALUES (%s) ON CONFLICT DO NOTHING", (thread_id,))


async def salt_of(conn: Conn, thread_id: str) -> str | None:
    cursor = await conn.execute("SELECT salt FROM research.logins WHERE thread_id = %s", (thread_id,))
    row = await cursor.fetchone()
    return str(row["salt"]) if row else None


async def login_name(conn: Conn, thread_id: str) -> str:
    """A pooler such as Supabase's routes by a suffix of the user's name, which it strips. It is kept."""
    (row,) = await (await conn.execute("SELECT session_user AS name")).fetchall()
    routed = re.fullmatch(rf"{re.escape(row['name'])}([.@|].+)", conn.info.user)
    return role_name(thread_id) + (routed[1] if routed else "")


async def create(conn: Conn, thread_id: str, password: str, *, plain: bool = False) -> None:
    """Create the role or reset its password. Unless `plain`, only a verifier can reach a server's log."""
    name = role_name(thread_id)
    if not plain:
        password = conn.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    elif not conn.pgconn.ssl_in_use:
        raise CannotIsolate(
            "database.rolePassword is plain, and the connection to Postgres has no TLS",
            "Add sslmode=verify-full to the database's URL.",
        )
    if await _exists(conn, name):
        # A database restored under another name has another group.
        statement = "ALTER ROLE {role} LOGIN PASSWORD {password}; GRANT {group} TO {role}"
    else:
        # Being a member lets the operator end the role's sessions and drop what it owns.
        statement = """
            CREATE ROLE {role} LOGIN PASSWORD {password} CONNECTION LIMIT {limit} IN ROLE {group};
            GRANT {role} TO {operator}
        """
    # The keyword CURRENT_USER in a GRANT crashes Supabase's supautils before 3.2.3, so the user is named.
    (user,) = await (await conn.execute("SELECT current_user AS name")).fetchall()
    names = {"role": name, "group": await _group(conn), "operator": user["name"]}
    identifiers = {key: sql.Identifier(value) for key, value in names.items()}
    await conn.execute(sql.SQL(statement).format(password=password, limit=CONNECTION_LIMIT, **identifiers))


async def lock_out(conn: Conn, thread_id: str) -> None:
    """Commit this before `drop`, or the runner could log in again between the two."""
    await end_sessions(conn, thread_id)  # one may hold a lock on the role itself
    if await _exists(conn, name := role_name(thread_id)):
        await conn.execute(sql.SQL("ALTER ROLE {} NOLOGIN").format(sql.Identifier(name)))


async def end_sessions(conn: Conn, thread_id: str) -> None:
    """Those of the thread's runners."""
    await _end_sessions_of(conn, role_name(thread_id))
    # With a shared login, only the name that its transactions carry tells a runner's sessions apart.
    await conn.execute(
        """
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE usename = current_user AND datname = current_database() AND application_name = %s
        """,
        (Fence(thread_id, 0).application_name,),
    )


async def drop(conn: Conn, thread_id: str) -> None:
    if await _exists(conn, name := role_name(thread_id)):
        await _end_sessions_of(conn, name)
        try:
            async with conn.transaction():
                await conn.execute(sql.SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(sql.Identifier(name)))
        except errors.DependentObjectsStillExist:
            log.warning("The role %s owns something in another database, so it stays, without login", name)
    await conn.execute("DELETE FROM research.logins WHERE thread_id = %s", (thread_id,))


async def _end_sessions_of(conn: Conn, role: str) -> None:
    statement = "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity WHERE usename = %s"
    await conn.execute(statement, (role,))


async def _exists(conn: Conn, role: str) -> bool:
    return bool((await conn.execute("SELECT FROM pg_roles WHERE rolname = %s", (role,))).rowcount)


async def _group(conn: Conn) -> str:
    """Roles are shared by a server's databases, so each database has a group of its own."""
    digest = "encode(sha256(convert_to(current_database() || '/' || current_user, 'UTF8')), 'hex')"
    (row,) = await (await conn.execute(f"SELECT 'researchers_' || left({digest}, 12) AS name")).fetchall()
    return str(row["name"])
