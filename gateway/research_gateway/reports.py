"""A task's report as HTML, from the renderer that the plugin uses."""

import asyncio

from markupsafe import Markup

from research_core.api.evidence import Evidence
from research_core.api.task import ResearchTask
from research_core.kube.tasks import NotPublishedError, Tasks
from research_core.report import render_page, render_report


def question(task: ResearchTask) -> str:
    origin = task.spec.from_
    return task.spec.prompt or (f"More research from {origin.task}" if origin else task.metadata.name)


async def page(tasks: Tasks, task: ResearchTask, markdown: str) -> str:
    evidence = await _evidence(tasks, task)
    # In a thread, since a long report would hold up every other request.
    return await asyncio.to_thread(render_page, title=question(task), markdown=markdown, evidence=evidence)


async def article(tasks: Tasks, task: ResearchTask, markdown: str) -> Markup:
    return await asyncio.to_thread(render_report, markdown, await _evidence(tasks, task))


async def _evidence(tasks: Tasks, task: ResearchTask) -> Evidence | None:
    try:
        return await tasks.evidence(task)
    except NotPublishedError:
        return None
