"""A thread's rows as JSON, which every later release must open.

    python -m tests.support.dumps > tests/fixtures/half-finished-vN.json

Make that one when a format version is about to be released, and never change it afterwards.
`hack.freeze` records a release's other dumps.
"""

import json
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import psycopg

from tests.support import tools
from tests.support.gate import Gate
from tests.support.local import Local
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.processes import eventually
from tests.support.web import StandInWeb

# The stand-in web's address differs in each test, so dumps hold this in its place.
WEB = "http://stand-in-web.invalid"
TABLES = (
    "runs",
    "holders",
    "checkpoints",
    "checkpoint_blobs",
    "checkpoint_writes",
    "transcript",
    "pages",
    "ledger",
    "reports",
)


def prepare(local: Local) -> None:
    local.spec["depth"] = "deep"


def restore(local: Local, dump: dict[str, Any]) -> None:
    """Lay out the schema as it was then, and load the rows into it."""
    scripts = sorted((files("research_core.store") / "migrations").iterdir(), key=lambda file: file.name)
    with psycopg.connect(local.database_url) as connection:
        connection.execute("CREATE SCHEMA research; SET search_path = research")
        connection.execute("CREATE TABLE migrations (version integer PRIMARY KEY)")
        for version, script in enumerate(scripts[: dump["schema"]], start=1):
            connection.execute(script.read_text())
            connection.execute("INSERT INTO migrations VALUES (%s)", [version])
        for table, rows in dump["tables"].items():
            connection.execute(
                f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %s)",
                [json.dumps(rows).replace(WEB, local.web.url)],
            )


def take(local: Local) -> dict[str, Any]:
    """The rows of this task's thread, and the version of their schema."""
    tables = {
        table: [
            json.loads(row.replace(local.web.url, WEB))
            for (row,) in local.rows("to_json(t)::text", f"{table} t")
        ]
        for table in TABLES
    }
    return {"schema": local.sql("SELECT max(version) FROM research.migrations")[0][0], "tables": tables}


def as_text(dump: dict[str, Any]) -> str:
    """JSON with one row a line."""
    fields = [f'"{name}": {json.dumps(value)}' for name, value in dump.items() if name != "tables"]
    tables = [
        f'"{table}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]"
        for table, rows in dump["tables"].items()
        if rows
    ]
    return "{" + ",\n".join([*fields, '"tables": {\n' + ",\n".join(tables)]) + "\n}}\n"


def _half_finished() -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as server,
        StandInModel() as model,
        StandInWeb() as web,
    ):
        local = Local(Path(folder), server.create_database(), model, web)
        prepare(local)
        web.before = gate = Gate(lambda call: call.target == "/statement-timeout")
        with local.start() as runner:
            gate.wait()
            eventually(lambda: len(local.rows("1", "pages")) == 2)
            runner.kill()
        return take(local)


if __name__ == "__main__":
    tools.add_to_path()
    print(as_text(_half_finished()), end="")
