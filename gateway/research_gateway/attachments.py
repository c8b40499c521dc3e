"""Take a caller's files into memory: only from one who may start a task, and only as many as fit."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import Request

from research_core.api.task import TaskSpec
from research_core.kube.client import ApiError
from research_core.kube.rights import may
from research_core.kube.tasks import Tasks
from research_gateway import multipart, problems
from research_gateway.problems import Problem

MEMORY_BYTES = 120 * 2**20  # the rest of the pod's memory is for pages and exports
_WORKING_BYTES = 8 * 2**20  # the copies of one part on its way to the API server
_WAIT_SECONDS = 60


class Memory:
    """What the uploads of this process may hold at once."""

    def __init__(self, size: int = MEMORY_BYTES, patience: float = _WAIT_SECONDS) -> None:
        self._free = size
        self._patience = patience
        self._released = asyncio.Event()

    @contextlib.asynccontextmanager
    async def reserved(self, size: int) -> AsyncIterator[None]:
        """Wait until files of this size fit. Their sender waits too, since nothing is read meanwhile."""
        size = min(size, multipart.MAX_BYTES) + _WORKING_BYTES
        try:
            async with asyncio.timeout(self._patience):
                while size > self._free:
                    self._released.clear()
                    await self._released.wait()
        except TimeoutError:
            message = "the gateway is busy with other uploads; try again shortly"
            raise Problem.naming([(multipart.FILES, message)], 503) from None
        self._free -= size
        try:
            yield
        finally:
            self._free += size
            self._released.set()


def reserved(
    request: Request, size: int = multipart.MAX_BYTES
) -> contextlib.AbstractAsyncContextManager[None]:
    state = request.app.state
    if not hasattr(state, "upload_memory"):
        state.upload_memory = Memory()
    memory: Memory = state.upload_memory
    return memory.reserved(size)


@contextlib.asynccontextmanager
async def receiving(
    request: Request, tasks: Tasks, *, stop_at_refusal: bool = False
) -> AsyncIterator[multipart.Body]:
    """The request's multipart body, whose files are kept until the block ends."""
    async with contextlib.AsyncExitStack() as stack:

        async def admit() -> Problem | None:
            size = int(request.headers.get("Content-Length", multipart.MAX_BYTES))
            if "Transfer-Encoding" in request.headers:  # which overrides a declared length
                size = multipart.MAX_BYTES
            try:
                if not await may(tasks.kube, "create", tasks.namespace):
                    await tasks.create(TaskSpec(prompt="?"), dry_run=True)  # for the cluster's own refusal
                await stack.enter_async_context(reserved(request, size))
            except (ApiError, Problem) as error:
                return problems.of(error)
            return None

        body = await multipart.read(request, admit, stop_at_refusal=stop_at_refusal)
        stack.callback(body.files.clear)
        yield body
