from typing import Any

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@click.argument("prompt", metavar="QUESTION")
@click.option(
    "--depth", type=click.Choice(["quick", "deep"]), help="deep: a plan, then parallel researchers."
)
@options.report_options
@click.option("--url", "urls", multiple=True, metavar="URL", help="A page to read first. Repeat for each.")
@click.option("--include-domain", "include_domains", multiple=True, metavar="DOMAIN", help="Read only these.")
@click.option(
    "--exclude-domain", "exclude_domains", multiple=True, metavar="DOMAIN", help="Never read these."
)
@click.option(
    "--max-age", type=click.Choice(["day", "week", "month", "year"]), help="Search no further back."
)
@options.source_options
@options.spec_options
@options.start_options(watch=True)
async def run(cluster: Cluster, prompt: str, **flags: Any) -> None:
    """Research a question and print the report.

    Progress goes to stderr and the report to stdout. A QUESTION of - is read from stdin.
    """
    from research_cli import specs

    spec = specs.spec(flags | {"prompt": specs.question(prompt, flags)})

    from research_cli.starting import start_with_files

    await start_with_files(cluster, spec, flags)
