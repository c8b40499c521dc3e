import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@click.argument("source", metavar="URL|DOMAIN")
@click.option("--reissue", is_flag=True, help="Give each report a new task that mends it without the source.")
@click.option("-y", "--yes", is_flag=True, help="Reissue without asking first.")
@options.output_option(help="Print the reports, their claims and their reissues in this form.")
async def retract(cluster: Cluster, source: str, reissue: bool, yes: bool, output: str | None) -> None:
    """List the reports that cite a source, or reissue them.

    A URL is one page, and a domain covers its subdomains. A file's name, an mcp:// address and mcp://SERVER
    work too. Without --reissue nothing changes, and with it the old reports stay as they are.
    """
    if yes and not reissue:
        raise click.UsageError("--yes needs --reissue.")

    from research_cli.retracting import retraction

    await retraction.retract(cluster, source, reissue=reissue, confirmed=yes, form=output)
