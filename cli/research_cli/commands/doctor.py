import sys

import click

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.output import write_data
from research_cli.verb import verb
from research_core.text import one_line

_STYLES = {"ok": "green", "failed": "bold red", "unknown": "yellow"}


@verb
@click.option("--profile", default="default", show_default=True, metavar="NAME", help="The profile to check.")
@click.option(
    "--installation",
    metavar="NAMESPACE[/RELEASE]",
    help="Where the operator runs, if you may not search the cluster for it.",
)
@click.option(
    "--probe",
    is_flag=True,
    help="Also start a runner that tries its database login, each model, the search and each MCP server.",
)
@click.option(
    "--timeout",
    default="5m",
    metavar="DURATION",
    callback=options.to_seconds,
    help="How long the probe may take.",
)
@options.output_option(help="Print the list of checks in this form.")
async def doctor(
    cluster: Cluster, profile: str, installation: str | None, probe: bool, timeout: float, output: str | None
) -> None:
    """Check the set-up, and say how to mend it.

    A check that you lack the rights for is unknown, and does not count as a failure.
    """
    from rich.text import Text

    from research_cli.diagnosis.checks import examine
    from research_cli.terminal import Terminal, line

    tasks = await cluster.tasks()
    found = examine(tasks.kube, tasks.namespace, profile, installation, probe_for=timeout if probe else None)
    checks = [check async for check in found]
    if output:
        write_data([check.wire() for check in checks], output)
    else:
        terminal, width = Terminal(sys.stdout), max(11, *(len(check.name) + 2 for check in checks))
        for check in checks:
            result = Text(f"{check.result:9}", _STYLES[check.result])
            terminal.print(
                Text.assemble(result, f"{one_line(check.name):{width}}", line(check.detail)), soft_wrap=True
            )
            if check.remedy:
                terminal.print(Text.assemble(" " * (9 + width), line(check.remedy, "bold")), soft_wrap=True)
    if failed := [check.name for check in checks if check.result == "failed"]:
        raise Failure(f"failed checks: {', '.join(dict.fromkeys(failed))}")
