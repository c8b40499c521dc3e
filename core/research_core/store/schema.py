"""Create the schema and bring it up to date. Any number of processes may do so at once."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from psycopg import AsyncConnection, Connection, sql

from research_core.store.database import SCHEMA, Conn, Database

# Held to the end of the transaction: a session lock would not survive PgBouncer.
SETUP_LOCK = "SELECT pg_advisory_xact_lock(hashtext('research-operator setup'))"


class SchemaTooNew(Exception):
    pass


def create_schema(name: str, conn: Connection[object] | AsyncConnection[object]) -> sql.Composed:
    """IF NOT EXISTS needs the right to create a schema even when an admin has already made it."""
    body = sql.SQL(
        "BEGIN IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = {}) THEN CREATE SCHEMA {}; END IF; END"
    )
    return sql.SQL("DO {}").format(body.format(name, sql.Identifier(name)).as_string(conn))


@cache
def _scripts() -> list[str]:
    folder = files("research_core.store") / "migrations"
    return [file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name)]


def latest_version() -> int:
    return len(_scripts())


async def stored_version(conn: Conn) -> int:
    """Zero if there is no schema."""
    if not (await conn.execute("SELECT WHERE to_regclass('research.migrations') IS NOT NULL")).rowcount:
        return 0
    return (await conn.execute("SELECT FROM research.migrations")).rowcount


async def migrate(database: Database) -> int:
    """Apply the migrations that are missing, in one transaction, and return the schema's version."""
    scripts = _scripts()

    async def work(conn: Conn) -> int:
        await conn.execute(SETUP_LOCK)
        await conn.execute(create_schema(SCHEMA, conn))
        await conn.execute("SET LOCAL search_path = research")
        await conn.execute("CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY)")
        applied = (await conn.execute("SELECT version FROM migrations")).rowcount
        if applied > len(scripts):
            raise SchemaTooNew(
                f"the database's schema has version {applied}, and this release knows {len(scripts)}: "
                "use the release that migrated it, or a later one"
            )
        for version, script in enumerate(scripts[applied:], start=applied + 1):
            await conn.execute(script)
            await conn.execute("INSERT INTO migrations VALUES (%s)", (version,))
        return len(scripts)

    return await database.run(work, policy=replace(database.policy, operation_timeout=120))
