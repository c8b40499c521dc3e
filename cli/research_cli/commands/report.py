from pathlib import Path

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.output import write_data, write_file
from research_cli.verb import verb
from research_core.report.formats import FORMATS

_FORMATS = {format.name: format for format in FORMATS}


@verb
@options.task_argument
@options.output_option(
    *_FORMATS,
    help="html: one page on which each citation opens its passage. docx, pdf: with citations as footnotes.",
)
@click.option("--passages", is_flag=True, help="End a docx, a pdf or a printed html page with the passages.")
@click.option(
    "--file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save it there. Without -o, the extension gives the format.",
)
async def report(cluster: Cluster, task: str, output: str | None, passages: bool, file: Path | None) -> None:
    """Print or save a task's report.

    It is rendered on a terminal, and Markdown anywhere else.
    """
    from research_cli.reports import fetch_report, print_report

    output = output or (_by_extension(file) if file else None)
    if passages and output in (None, "markdown"):
        raise click.UsageError("--passages needs -o docx, pdf or html.")
    if file and output not in _FORMATS:
        raise click.UsageError(f"--file does not take -o {output}: redirect that to a file.")
    tasks = await cluster.tasks()
    found = await tasks.get(task)
    markdown = await fetch_report(tasks, found)
    if output is None:
        print_report(markdown)
    elif output == "markdown":  # as stored, even if the evidence cannot be read
        write_file(markdown, file)
    elif output in _FORMATS:
        publication = await tasks.publication(found, markdown, with_passages=passages)
        write_file(_FORMATS[output].export(publication), file)
    else:
        write_data({"report": markdown, "evidence": (await tasks.evidence(found)).wire()}, output)


def _by_extension(file: Path) -> str:
    names = {f".{format.extension}": format.name for format in FORMATS}
    if name := names.get(file.suffix.lower()):
        return name
    raise click.UsageError(f"Give -o, or a --file that ends in one of {', '.join(names)}.")
