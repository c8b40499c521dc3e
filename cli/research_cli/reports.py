"""Fetch and print a report."""

import sys

from research_cli import output
from research_core.api.task import ResearchTask
from research_core.kube.tasks import Tasks


async def fetch_report(tasks: Tasks, task: ResearchTask) -> str:
    markdown = await tasks.report(task)
    if task.status.report and len(markdown.encode()) < task.status.report.bytes:
        output.warn_of_cut("report")
    return markdown


def print_report(markdown: str) -> None:
    if output.is_terminal(sys.stdout):
        from research_cli.terminal import Terminal

        Terminal(sys.stdout).print_markdown(markdown)
    else:
        output.write(markdown)
