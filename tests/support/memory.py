"""The real agent, with no socket, process or database, on a clock that skips each wait."""

import asyncio
import inspect
import json
import logging
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from email.message import Message
from io import StringIO
from typing import Any
from unittest.mock import patch

import httpx2
import pytest
from langgraph.checkpoint.memory import InMemorySaver

from research_core.api.launch import Attachment
from research_core.api.profile import Profile
from research_core.api.reasons import WHOLE_REPORT, Reason
from research_core.api.task import Brief, TaskSpec
from research_core.store.runs import RunSpec
from research_core.store.thread.ledger import Spend
from research_core.store.thread.report import Report
from research_core.store.transactions import Fence
from research_runner.agent import driver
from research_runner.agent.seams import Seams
from research_runner.assignment import Assignment
from research_runner.errors import RunFailed
from research_runner.ownership import Ownership
from research_runner.tools import fetch
from research_runner.tools.download import Download
from research_runner.tools.extract.documents import read_document
from research_runner.tools.extract.messages import Extracted, Job
from research_runner.tools.limits import Limits
from research_runner.tools.net import client
from tests.support.clock import Clock
from tests.support.model import Call, StandInModel
from tests.support.serving import StandInServer
from tests.support.storage import StandInStorage
from tests.support.web import StandInWeb

PROMPT = "How does PostgreSQL end idle sessions?"
TODAY = date(2030, 1, 2)


class _Kill(Exception):
    pass


@dataclass
class Outcome:
    reason: str
    message: str
    log: str
    spent: Spend
    published: Report | None = field(repr=False)

    @property
    def phase(self) -> str:
        if not self.published:
            return "Failed"
        return "Succeeded" if self.reason in WHOLE_REPORT else "Partial"

    @property
    def report(self) -> str:
        assert self.published, f"{self.reason}: {self.message}"
        return self.published.markdown

    @property
    def evidence(self) -> dict[str, Any]:
        assert self.published, f"{self.reason}: {self.message}"
        return json.loads(self.published.evidence)

    @property
    def changes(self) -> dict[str, int]:
        """The counts that are not 0."""
        return {kind: count for kind, count in self.evidence["changes"]["counts"].items() if count}

    @property
    def verdicts(self) -> list[str]:
        return [claim["verdict"] for claim in self.evidence["claims"]]


class InMemory:
    """Change `spec`, `profile` or `env`, then `run()`. To run again is to restart the same task."""

    def __init__(self, model: StandInModel | None = None) -> None:
        self._servers: dict[int, StandInServer] = {}
        self.model: Any = self.serve(model or StandInModel())
        self.web: StandInWeb = self.serve(StandInWeb())
        self.spec: dict[str, Any] = {"prompt": PROMPT}
        self.profile: dict[str, Any] = {
            "model": {"baseURL": self.model.url, "name": "stand-in"},
            "search": {"provider": "searxng", "url": self.web.url},
        }
        self.env: dict[str, str] = {}
        self.attachments: list[Attachment] = []
        self.storage = StandInStorage("thread")
        self.clock = Clock()
        self._checkpoints = InMemorySaver()

    def serve(self, server: Any) -> Any:
        """Requests to its URL reach it by a function call."""
        self._servers[server.port] = server
        return server

    def close(self) -> None:
        for server in self._servers.values():
            server.server_close()

    def run(self) -> Outcome:
        with (
            patch.dict(os.environ, self.env),
            patch.object(client, "GuardedTransport", lambda **_: self._transport()),
            patch.object(fetch, "Extractor", StandInExtractor),
            _captured_log() as log,
        ):
            return self.clock.run(self._attempt(log))

    def run_until(self, when: Callable[[Call], object], server: Any = None) -> None:
        """End the run during the first such call to the model, or to `server`, as a kill would."""
        server = server or self.model
        before = server.before

        def kill(call: Call) -> object:
            if when(call):
                raise _Kill
            return before and before(call)

        with patch.object(server, "before", kill), pytest.raises(asyncio.CancelledError):
            self.run()

    def fork(self, **spec: Any) -> None:
        """Go on as another task that starts from this one's last checkpoint, as the operator would."""
        old, new, saver = (
            self.storage.fence.thread_id,
            f"{self.storage.fence.thread_id}-fork",
            self._checkpoints,
        )
        saver.storage[new] = deepcopy(saver.storage[old])
        saver.blobs |= {(new, *key[1:]): blob for key, blob in saver.blobs.items() if key[0] == old}
        self.storage = self.storage.fork(new)
        self.spec |= spec
        self.forget_calls()

    def refresh(self, *, exclude: Sequence[str] = (), is_refresh: bool = True) -> None:
        """Go on as a task that refreshes this one's report."""
        earlier, config = self.storage, {"configurable": {"thread_id": self.storage.fence.thread_id}}
        step, sources = self._checkpoints.get_tuple(config).metadata["step"], self.spec.get("sources", {})
        if exclude:
            self.spec["sources"] = sources | {"excludeUrls": [*sources.get("excludeUrls", []), *exclude]}
        self.fork()
        self.storage = earlier.revision(self.storage.fence.thread_id, step=step, is_refresh=is_refresh)

    def reissue(self, *exclude: str) -> None:
        self.refresh(exclude=exclude, is_refresh=False)

    def entries(self, kind: str) -> list[dict[str, Any]]:
        return [row.body for row in self.storage.transcript if row.kind == kind]

    def stages(self) -> list[str]:
        """That of each checkpoint, oldest first."""
        saved = self._checkpoints.list({"configurable": {"thread_id": self.storage.fence.thread_id}})
        return [stage for it in saved if (stage := it.checkpoint["channel_values"].get("stage"))][::-1]

    def succeeds(self) -> Outcome:
        done = self.run()
        assert done.phase == "Succeeded", f"{done.reason}: {done.message}\n{done.log}"
        return done

    def forget_calls(self) -> None:
        self.model.calls.clear()
        self.model.billed.clear()
        self.web.calls.clear()

    async def _attempt(self, log: StringIO) -> Outcome:
        spec, profile = TaskSpec.model_validate(self.spec), Profile.model_validate(self.profile)
        storage, self._running = self.storage, asyncio.current_task()
        storage.fence = Fence(storage.fence.thread_id, storage.fence.epoch + 1)
        storage.spec = RunSpec(storage.fence.epoch, profile.budget_for(spec.budget), spec.approval)
        task = Assignment(
            storage.fence.thread_id, Brief.model_validate(spec.brief()), TODAY, self.attachments
        )
        self.stopping = asyncio.Event()  # which SIGTERM would set
        ownership = Ownership(storage, self.stopping, storage.seconds)
        await ownership.confirm()
        try:
            async with fetch.Fetcher(allow_private=[], domains=task.domains) as fetcher:
                seams = await Seams.open(task, profile, storage, ownership, fetcher, self._transport())
                report = await driver.drive(task, seams, self._checkpoints, name="task", reopen=True)
        except RunFailed as failure:
            return Outcome(failure.reason, failure.message, log.getvalue(), await storage.spent(), None)
        finally:
            storage.seconds = ownership.seconds
        if not report:
            return Outcome(Reason.AWAITING_APPROVAL, "", log.getvalue(), await storage.spent(), None)
        return Outcome(report.reason, report.message, log.getvalue(), await storage.spent(), report)

    def _transport(self) -> httpx2.MockTransport:
        async def handle(request: Any) -> Any:
            if not (server := self._servers.get(request.url.port)):
                raise httpx2.ConnectError("Connection refused")
            headers = Message()
            for name, value in request.headers.items():
                headers[name] = value
            target, sent = request.url.raw_path.decode(), await request.aread()
            try:
                status, answered, content = server.respond(request.method, target, headers, sent)
            except _Kill:
                self._running.cancel()
                await asyncio.Future()
            return httpx2.Response(status, headers=answered, content=_pieces(content))

        return httpx2.MockTransport(handle)


async def _pieces(content: Any) -> AsyncIterator[bytes]:
    """In memory, a body may also come from an async generator, which can sleep between its pieces."""
    if inspect.isasyncgenfunction(content):
        async for piece in content():
            yield piece
    else:
        for piece in content() if callable(content) else [content]:
            yield piece.encode() if isinstance(piece, str) else piece


class StandInExtractor:
    """The real readers, without the child process that guards against hostile files."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    async def start(self) -> None:
        pass

    aclose = start

    async def extract(self, download: Download) -> Extracted:
        job = Job(download.url, download.kind, download.content_type, len(download.data))
        return read_document(job, bytes(download.data), self._limits)


@contextmanager
def _captured_log() -> Iterator[StringIO]:
    logger, text = logging.getLogger("research_runner"), StringIO()
    handler, level = logging.StreamHandler(text), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield text
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
