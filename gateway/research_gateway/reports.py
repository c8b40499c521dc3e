"""A task's report in any format, from the writers that the plugin uses."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import Request
from starlette.requests import ClientDisconnect

from research_core.api.task import ResearchTask
from research_core.kube.tasks import Tasks
from research_core.report.formats import ExportError, Format
from research_gateway.problems import Problem

# One long report as PDF takes a good part of the pod's memory.
_ONE_DOCUMENT = asyncio.Lock()
_WAIT_SECONDS = 120


async def export(
    request: Request,
    tasks: Tasks,
    task: ResearchTask,
    markdown: str,
    format: Format,
    *,
    with_passages: bool = False,
) -> str | bytes:
    if format.name == "markdown":  # it is given as stored, even if the evidence cannot be read
        return markdown
    async with _turn(request) if format.has_appendix else contextlib.nullcontext():
        publication = await tasks.publication(task, markdown, with_passages=with_passages)
        try:
            # In a thread, since a long report would hold up every other request.
            return await asyncio.to_thread(format.export, publication)
        except ExportError as error:
            raise Problem(422, str(error)) from None


@contextlib.asynccontextmanager
async def _turn(request: Request) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            await _ONE_DOCUMENT.acquire()
    except TimeoutError:
        raise Problem(503, "the gateway is busy with other Word and PDF files; try again shortly") from None
    try:
        # A request runs on after its caller has gone, and each impatient click would cost a document.
        if await request.is_disconnected():
            raise ClientDisconnect
        yield
    finally:
        _ONE_DOCUMENT.release()


def as_attachment(name: str, format: Format) -> dict[str, str]:
    """The header that makes a browser save it. A task's name needs no quoting."""
    return {"Content-Disposition": f'attachment; filename="{name}.{format.extension}"'}
