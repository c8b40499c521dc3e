from research_cli import options
from research_cli.cluster import Cluster
from research_cli.output import write_data, write_file
from research_cli.verb import verb
from research_core.report.formats import FORMATS

_FORMATS = {format.name: format for format in FORMATS}


@verb
@options.task_argument
@options.output_option(*_FORMATS, help="html: one page on which each citation opens its passage.")
async def report(cluster: Cluster, task: str, output: str | None) -> None:
    """Print a task's report.

    It is rendered on a terminal, and Markdown anywhere else.
    """
    from research_cli.reports import fetch_report, print_report

    tasks = await cluster.tasks()
    found = await tasks.get(task)
    markdown = await fetch_report(tasks, found)
    if output is None:
        print_report(markdown)
    elif output in _FORMATS:
        from research_core.report.publication import Publication

        publication = Publication(found.spec.prompt or task, markdown, await tasks.evidence_if_any(found))
        write_file(_FORMATS[output].export(publication))
    else:
        write_data({"report": markdown, "evidence": (await tasks.evidence(found)).wire()}, output)
