"""`research-runner local` as a user runs it, against the stand-in model and web."""

import asyncio
import json
import logging
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psycopg
import yaml

from research_runner.local import inputs, session
from research_runner.tools import fetch
from tests.support.fork_server import Hook
from tests.support.forked_runner import ForkedRunner
from tests.support.memory import StandInExtractor
from tests.support.model import StandInModel
from tests.support.processes import Process, run
from tests.support.web import StandInWeb

RUNNER = Path(sys.executable).with_name("research-runner")
PROMPT = "How does PostgreSQL end idle sessions?"


@dataclass
class Outcome:
    code: int
    log: str
    out: Path

    @property
    def report(self) -> str:
        assert self.code == 0, self.log
        return (self.out / "report.md").read_text()

    @property
    def status(self) -> dict[str, Any]:
        return json.loads((self.out / "status.json").read_text())

    @property
    def evidence(self) -> dict[str, Any]:
        assert self.code == 0, self.log
        return json.loads((self.out / "evidence.json").read_text())


class Local:
    """Change `spec`, `profile`, `name` or `env`, then `run()`, or `start()` and `finish()`."""

    def __init__(self, folder: Path, database_url: str, model: StandInModel, web: StandInWeb) -> None:
        self.folder, self.database_url, self.model, self.web = folder, database_url, model, web
        self.name = "task"
        self.spec: dict[str, Any] = {"prompt": PROMPT}
        self.profile: dict[str, Any] = {
            "model": {"baseURL": model.url, "name": "stand-in"},
            "search": {"provider": "searxng", "url": web.url},
            "fetch": {"allowPrivate": ["127.0.0.0/8"]},
        }
        self.env = {"DATABASE_URL": database_url}
        self.attached: list[Path] = []
        self._numbers = count()

    def command(self) -> list[str | Path]:
        task = {
            "apiVersion": "research-operator.dev/v1alpha1",
            "kind": "ResearchTask",
            "metadata": {"name": self.name},
            "spec": self.spec,
        }
        files = self.folder / "task.yaml", self.folder / "profile.yaml"
        for file, document in zip(files, (task, self.profile), strict=True):
            file.write_text(yaml.safe_dump(document))
        attached = [f"--attach={file}" for file in self.attached]
        return [RUNNER, "local", files[0], "--profile", files[1], "--out", self.folder / self.name, *attached]

    def run(self) -> Outcome:
        """The installed command, with its extraction process. The other ways are far quicker."""
        done = run(*self.command(), env=self.env, check=False, timeout=240)
        return Outcome(done.returncode, done.stderr + done.stdout, self.folder / self.name)

    def run_forked(self) -> Outcome:
        with self.start() as runner:
            return self.finish(runner)

    def run_here(self) -> Outcome:
        """In this process, which also reads the pages."""
        _, _, task, _, profile, _, out, *_ = self.command()
        with (
            patch.dict(os.environ, self.env),
            patch.object(fetch, "Extractor", StandInExtractor),
            redirect_stderr(StringIO()) as log,
            redirect_stdout(log),
        ):
            code = asyncio.run(session.run(inputs.read(task, profile, out, self.attached)))
        logging.root.handlers.clear()
        return Outcome(code, log.getvalue(), self.folder / self.name)

    def start(self, before: Hook | None = None) -> Process:
        log = self.folder / f"runner-{next(self._numbers)}.log"
        return ForkedRunner(self.command()[1:], log, env=self.env, before=before)

    def finish(self, process: Process, timeout: float = 240) -> Outcome:
        return Outcome(process.wait(timeout), process.output(), self.folder / self.name)

    def calls(self) -> list[str]:
        """Each call that the servers saw, as text that is equal for a repeated one."""
        asked = [json.dumps(call.body) for call in self.model.calls]
        return asked + [f"{call.kind} {call.target}" for call in self.web.calls if call.kind != "robots"]

    def undisturbed(self) -> tuple[str, list[str]]:
        """The report and the calls of the same task under another name."""
        name, self.name = self.name, "undisturbed"
        report, calls = self.run_here().report, self.calls()
        self.name = name
        self.forget_calls()
        return report, calls

    def forget_calls(self) -> None:
        self.model.calls.clear()
        self.model.billed.clear()
        self.web.calls.clear()

    def sql(self, query: str, params: Any = None) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(query, params)
            return cursor.fetchall() if cursor.description else []

    def rows(self, columns: str, table: str, rest: str = "") -> list[tuple[Any, ...]]:
        """Rows of this task's thread."""
        thread = "(SELECT thread_id FROM research.runs WHERE name = %s)"
        return self.sql(
            f"SELECT {columns} FROM research.{table} WHERE thread_id = {thread} {rest}", [self.name]
        )
