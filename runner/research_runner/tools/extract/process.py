"""Run extraction in a child process, one page at a time, and replace the child when it is lost."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from dataclasses import asdict, replace

from research_runner.tools.download import Download
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.messages import Extracted, Job
from research_runner.tools.limits import MIB, Limits

WORKER = "research_runner.tools.extract.worker"

_PIECE = 256 * 1024
_START_SECONDS = 60
# The child parses hostile files with C libraries, so it is not handed the runner's keys.
_INHERITED = ("PYTHON", "LD_LIBRARY_PATH", "LANG", "LC_", "HOME", "TMPDIR")


class _Lost(Exception):
    """The child crashed, or ran out of memory or time."""


class Extractor:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._turn = asyncio.Lock()
        self._child: Process | None = None
        self._closed = False

    async def start(self) -> Process:
        if self._closed:
            raise FetchError("The run is stopping")
        if self._child is None:
            self._child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", WORKER, json.dumps(asdict(self._limits))),
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
            )
        return self._child

    async def aclose(self) -> None:
        """A page that is still being read fails, and starts no new child."""
        self._closed = True
        if self._child is not None:
            _kill(self._child)
        async with self._turn:
            await self._discard()

    async def _discard(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            _kill(child)
            await child.communicate(b"")

    async def extract(self, download: Download) -> Extracted:
        job = Job(
            download.url,
            download.kind,
            download.content_type,
            len(download.data),
            truncated=download.truncated,
        )
        async with self._turn:
            for attempt in (job, replace(job, frugal=True)) if job.kind == "html" else (job,):
                with suppress(_Lost):
                    return await self._run(attempt, download.data)
        if job.is_page:
            raise FetchError("The page is too complex to read within the limits on memory and time")
        bounds = (
            f"{self._limits.extraction_memory / MIB:g} MiB and {self._limits.extraction_seconds:g} seconds"
        )
        raise FetchError(f"The file is too complex to read within the limits of {bounds}. Split it")

    async def _run(self, job: Job, data: bytearray) -> Extracted:
        child = await self._ready_child()
        try:
            async with asyncio.timeout(self._limits.extraction_seconds):
                reply = json.loads(await _exchange(child, job, data))
        except BaseException as error:
            # After a cancellation too, or this page's reply would be read as the next one's.
            await self._discard()
            if isinstance(error, OSError | EOFError | ValueError):
                raise _Lost from error
            raise
        if reply["bloated"]:
            await self._discard()
        if "error" in reply:
            raise FetchError(reply["error"])
        return Extracted(**reply["document"])

    async def _ready_child(self) -> Process:
        """A child that answers, so that a page is not blamed for a slow start or an earlier death."""
        for _ in range(2):
            child = await self.start()
            assert child.stdin is not None
            assert child.stdout is not None
            ready = False
            try:
                with suppress(OSError):
                    async with asyncio.timeout(_START_SECONDS):
                        child.stdin.write(b"\n")
                        ready = await child.stdout.readline() == b"\n"
            finally:
                if not ready:
                    await self._discard()
            if ready:
                return child
        raise RuntimeError(f"python -m {WORKER} does not start")


def _kill(child: Process) -> None:
    # Process.kill() would reap a child that has just died, which asyncio then warns about.
    if child.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(child.pid, signal.SIGKILL)


async def _exchange(child: Process, job: Job, data: bytearray) -> bytes:
    assert child.stdin is not None
    assert child.stdout is not None
    child.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
    # In pieces, or the pipe's buffer would hold a second copy of the page.
    for start in range(0, len(data), _PIECE):
        child.stdin.write(data[start : start + _PIECE])
        await child.stdin.drain()
    return await child.stdout.readexactly(int(await child.stdout.readline()))
