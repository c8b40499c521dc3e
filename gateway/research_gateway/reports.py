"""A task's report in any format, from the writers that the plugin uses."""

import asyncio

from markupsafe import Markup

from research_core.api.task import ResearchTask
from research_core.kube.tasks import Tasks
from research_core.report import render_report
from research_core.report.formats import Format
from research_core.report.publication import Publication


def question(task: ResearchTask) -> str:
    origin = task.spec.from_
    return task.spec.prompt or (f"More research from {origin.task}" if origin else task.metadata.name)


async def export(tasks: Tasks, task: ResearchTask, markdown: str, format: Format) -> str | bytes:
    publication = Publication(question(task), markdown, await tasks.evidence_if_any(task))
    # In a thread, since a long report would hold up every other request.
    return await asyncio.to_thread(format.export, publication)


async def article(tasks: Tasks, task: ResearchTask, markdown: str) -> Markup:
    return await asyncio.to_thread(render_report, markdown, await tasks.evidence_if_any(task))
