"""`kubectl research`. Only click is imported before a verb runs, so that help and typos answer at once."""

import atexit
import gc
import io
import os
import signal
import sys

import click

from research_cli import completion, errors
from research_cli.commands import VERBS
from research_cli.options import cluster_options


@click.group(
    commands=VERBS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="research-operator", message="kubectl-research %(version)s")
@cluster_options
def cli() -> None:
    """Run, steer and read research tasks."""


def main() -> None:
    _prepare()
    try:
        status = cli.main(prog_name="kubectl research", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except (click.Abort, KeyboardInterrupt):
        status = errors.INTERRUPTED
    except Exception as error:
        if os.environ.get("KUBECTL_RESEARCH_DEBUG"):
            raise
        failure = errors.as_failure(error)
        click.echo(f"error: {failure}", err=True)
        status = failure.status
    sys.exit(status)


def complete() -> None:
    """`kubectl_complete-research`, which kubectl runs with the words typed so far."""
    _prepare()
    click.echo("\n".join(completion.answer(cli, sys.argv[1:])))


def _prepare() -> None:
    # A run is mostly imports, and garbage collection during them and at exit would take a quarter of it.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    # Unwinding gives the terminal its cursor back, and removes the kubeconfig's temporary key files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
