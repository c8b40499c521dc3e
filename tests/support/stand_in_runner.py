"""A stand-in for the runner, light enough to run by the hundred: a thread that writes real rows."""

import json
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psycopg
from psycopg.types.json import Jsonb
from psycopg_pool import ConnectionPool

from research_core.api.launch import LAUNCH_VARIABLE, Exit, Launch
from tests.support.kubelet import Sandbox

REPORT = "# Report\n\nIdle sessions end [1].\n"
EVIDENCE = json.dumps({"version": 1, "claims": [{"text": "Idle sessions end.", "verdict": "matched"}]})

Script = Callable[["StandInRunner"], int | None]
"""What a runner does once it holds its thread. It may return an exit code."""


class _Signalled(Exception):
    pass


class StandInRunner:
    def __init__(self, sandbox: Sandbox, script: Script, *, pool: ConnectionPool[Any] | None = None) -> None:
        """With `pool`, it uses that in place of a connection with the pod's own login."""
        self.launch = Launch.model_validate_json(sandbox.env[LAUNCH_VARIABLE])
        self.thread_id, self.epoch = self.launch.thread_id, self.launch.epoch
        self.url = sandbox.env["DATABASE_URL"]
        self.returncode: int | None = None
        self.draining = threading.Event()
        self.killed = threading.Event()
        self._sandbox, self._pool = sandbox, pool
        self._connection: psycopg.Connection[Any] | None = None
        threading.Thread(target=self._main, args=(script,), daemon=True).start()

    def send(self, number: signal.Signals) -> None:
        self.kill() if number == signal.SIGKILL else self.draining.set()

    def kill(self) -> int:
        self.killed.set()
        if self.returncode is None:
            self.returncode = -signal.SIGKILL
        return self.returncode

    def sql(self, query: str, params: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Run a statement, and wait out a database that is away."""
        while not self.killed.is_set():
            try:
                with self._connected() as connection:
                    cursor = connection.execute(query.encode(), params)
                    return cursor.fetchall() if cursor.description else []
            except psycopg.OperationalError:
                if self.draining.wait(0.2):
                    break
        raise _Signalled

    def update_holder(self, **values: object) -> None:
        changes = "".join(f", {column} = %s" for column in values)
        statement = (
            f"UPDATE research.holders SET heartbeat = now(){changes} WHERE thread_id = %s AND epoch = %s"
        )
        self.sql(statement, [*values.values(), self.thread_id, self.epoch])

    def checkpoint(self, stage: str = "research", **scalars: object) -> str:
        """Commit a step that used 100 tokens in and 10 out, and return its checkpoint's id."""
        # A refresh is given only its source's last checkpoint, so a count would repeat a step.
        last = "SELECT max(checkpoint_id::integer) FROM research.checkpoints WHERE thread_id = %s"
        [(step,)] = self.sql(f"SELECT coalesce(({last}) + 1, 0)", [self.thread_id])
        values = {"version": 1, "thread": self.thread_id, "stage": stage, "steps": step + 1} | scalars
        checkpoint = {"ts": datetime.now(UTC).isoformat(), "channel_values": values}
        checkpoint_id = f"{step:08d}"
        self.sql(
            """
            WITH run AS (SELECT %s::text AS thread, %s::integer AS step),
            paid AS (INSERT INTO research.ledger (thread_id, epoch, call, purpose, steps, input_tokens,
                                                  output_tokens, cost, estimated, settled)
                     SELECT thread, %s, step, 'research', 1, 100, 10, 0.01, false, true FROM run),
            told AS (INSERT INTO research.transcript (thread_id, step, slot, kind, summary, tokens, body)
                     SELECT thread, step, 0, 'turn', 'Step ' || step, 110, '{}' FROM run)
            INSERT INTO research.checkpoints (thread_id, checkpoint_id, checkpoint, metadata)
            SELECT thread, %s, %s, jsonb_build_object('step', step) FROM run
            """,
            [self.thread_id, step, self.epoch, checkpoint_id, Jsonb(checkpoint)],
        )
        return checkpoint_id

    def propose(self, **body: object) -> None:
        """Commit a plan entry, and the checkpoint that awaits its approval."""
        self.checkpoint("plan")
        self.record("plan", "Planned", **body)
        self.checkpoint("approval")

    def record(self, kind: str, summary: str = "", **body: object) -> None:
        """Add a journal entry to the last step."""
        self.sql(
            """
            INSERT INTO research.transcript (thread_id, step, slot, kind, summary, body)
            SELECT thread_id, max(step), max(slot) + 1, %s, %s, %s FROM research.transcript
            WHERE thread_id = %s GROUP BY thread_id
            """,
            [kind, summary, Jsonb(body), self.thread_id],
        )

    def files(self) -> list[tuple[str, bytes]]:
        """The name and the bytes of each file that it was given."""
        found = []
        for it in self.launch.attachments:
            if it.folder:
                keys = [path for path in sorted(Path(it.folder).iterdir()) if not path.name.startswith("..")]
                found += [(path.name, path.read_bytes()) for path in keys]
            else:
                found.append((it.name, b"".join(Path(part).read_bytes() for part in it.parts)))
        return found

    def run(self) -> dict[str, Any]:
        """The thread's row in `runs`, as it is now."""
        [(row,)] = self.sql("SELECT to_jsonb(r) FROM research.runs r WHERE thread_id = %s", [self.thread_id])
        return row

    def finish(self, markdown: str = REPORT, evidence: str = EVIDENCE, reason: str = "ReportReady") -> None:
        statement = "INSERT INTO research.reports VALUES (%s, %s, %s, %s, '', '{}') ON CONFLICT DO NOTHING"
        self.sql(statement, [self.thread_id, markdown, evidence, reason])
        self.checkpoint("done")

    def fail(self, reason: str, message: str) -> int:
        self.update_holder(failure_reason=reason, failure_message=message, held=False)
        return Exit.FAILED

    def wait_for(self, gate: threading.Event) -> None:
        """Beat until `gate` opens. A signal ends the script here."""
        beaten = time.monotonic()
        while not gate.wait(0.1):
            if self.draining.is_set() or self.killed.is_set():
                raise _Signalled
            if time.monotonic() - beaten > 1:
                self.update_holder()
                beaten = time.monotonic()

    def _connected(self) -> AbstractContextManager[psycopg.Connection[Any]]:
        if self._pool:
            return self._pool.connection()
        if self._connection is None or self._connection.closed:
            self._connection = psycopg.connect(self.url, autocommit=True, connect_timeout=5)
        return nullcontext(self._connection)

    def _main(self, script: Script) -> None:
        code: int | None = Exit.STOPPED
        try:
            take = (
                "UPDATE research.holders SET epoch = %s, held = true, heartbeat = now(), waiting = NULL,"
                " failure_reason = NULL WHERE thread_id = %s AND epoch < %s RETURNING 1"
            )
            if self.sql(take, [self.epoch, self.thread_id, self.epoch]):
                code = script(self)
        except _Signalled:
            pass
        except Exception:
            (self._sandbox.folder / "runner.log").write_text(traceback.format_exc())
            code = 1
        if self._connection:
            self._connection.close()
        if self.returncode is None:
            self.returncode = int(code or 0)


def finish_at_once(runner: StandInRunner) -> None:
    runner.checkpoint()
    runner.finish()


class Gate(threading.Event):
    """A script that makes one step, and finishes once the gate is set."""

    def __call__(self, runner: StandInRunner) -> None:
        runner.checkpoint()
        runner.wait_for(self)
        runner.finish()


class StandInRunners:
    """A runtime for the stand-in kubelet. `scripts` is by task name; the others follow `default`."""

    def __init__(self, default: Script = finish_at_once) -> None:
        self.default = default
        self.scripts: dict[str, Script] = {}

    def __call__(self, sandbox: Sandbox) -> StandInRunner:
        task = sandbox.pod["metadata"]["ownerReferences"][0]["name"]
        return StandInRunner(sandbox, self.scripts.get(task, self.default))
