"""A task's report in any format, from the writers that the plugin uses."""

import asyncio
import contextlib

from research_core.api.task import ResearchTask
from research_core.kube.tasks import Tasks
from research_core.report.formats import ExportError, Format
from research_gateway.problems import Problem

# One long report as PDF takes a good part of the pod's memory.
_ONE_DOCUMENT = asyncio.Lock()


async def export(
    tasks: Tasks, task: ResearchTask, markdown: str, format: Format, *, with_passages: bool = False
) -> str | bytes:
    publication = await tasks.publication(task, markdown, with_passages=with_passages)
    async with _ONE_DOCUMENT if format.has_appendix else contextlib.nullcontext():
        try:
            # In a thread, since a long report would hold up every other request.
            return await asyncio.to_thread(format.export, publication)
        except ExportError as error:
            raise Problem(422, str(error)) from None


def as_attachment(name: str, format: Format) -> dict[str, str]:
    """The header that makes a browser save it. A task's name needs no quoting."""
    return {"Content-Disposition": f'attachment; filename="{name}.{format.extension}"'}
