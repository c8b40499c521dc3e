from research_cli import options
from research_cli.cluster import Cluster
from research_cli.output import write, write_data
from research_cli.verb import verb


@verb
@options.task_argument
@options.output_option("markdown", "html", help="html: one page on which each citation opens its passage.")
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
    elif output == "markdown":
        write(markdown)
    elif output == "html":
        from research_core.report import render_page

        evidence = await tasks.evidence(found)
        write(render_page(title=found.spec.prompt or task, markdown=markdown, evidence=evidence))
    else:
        write_data({"report": markdown, "evidence": (await tasks.evidence(found)).wire()}, output)
