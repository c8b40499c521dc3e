"""The commands for measuring quality."""

import random
import signal
import sys
from pathlib import Path

import click

from hack.demo.console import DemoError, say
from hack.quality import blind, manuals, record, run, scores
from hack.quality.manuals import MANUALS
from hack.quality.search import Search
from hack.relay.server import FolderInUse
from tests.support.tools import MissingToolError

_FOLDER = click.Path(file_okay=False, path_type=Path)
_manuals = click.option(
    "--manual",
    "chosen",
    type=click.Choice(list(MANUALS)),
    multiple=True,
    required=True,
    # In one order whatever the flags', so that a search gives the same results.
    callback=lambda _context, _option, names: [it for it in MANUALS.values() if it.name in names],
    help="Repeat it for several. Each is downloaded with apt on first use.",
)
_question = click.option(
    "--question",
    type=click.File(encoding="utf-8-sig"),
    required=True,
    callback=lambda _context, _option, file: file.read().strip(),
    help="A file that holds the question.",
)


@click.group()
def main() -> None:
    """Run a question on Debian's manuals through hack.relay, and have reports scored blind."""


@main.command("run")
@_manuals
@_question
@click.option("--out", type=_FOLDER, required=True)
@click.option("--depth", type=click.Choice(["deep", "quick"]), default="deep", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8800, show_default=True, help="The site's.")
def run_question(chosen: list[manuals.Manual], question: str, out: Path, depth: str, port: int) -> None:
    """Research the question, with the default budget of steps and tokens.

    Answer the requests in OUT/relay with `python -m hack.relay`. Their models are research, write and judge.
    OUT gets report.md, evidence.json, sources/, status.json and runner.log.

    The same command again starts afresh, and gets each answer that OUT/relay already has for an identical
    request. Prompts hold the date, so that works only on the same day.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Postgres is stopped too
    if run.run(chosen, {"prompt": question, "depth": depth}, out, port):
        raise DemoError(f"the run failed: see {out / 'runner.log'}.")
    say(f"The report is {out / 'report.md'}")


@main.command()
@_manuals
@click.argument("queries", nargs=-1)
def search(chosen: list[manuals.Manual], queries: tuple[str, ...]) -> None:
    """Show what a run would find for each query."""
    manuals.prepare(chosen)
    find = Search(chosen)
    for query in queries:
        click.echo(f"# {query}")
        for hit in find(query):
            click.echo(f"{hit.page}  {hit.title}\n    {hit.snippet}")


@main.command("blind")
@_question
@click.option("--out", type=_FOLDER, required=True, help="A new folder. Its key goes to OUT.key.json.")
@click.option("--seed", type=int, help="Shuffle the reports. Without it, they are A, B… as given.")
@click.argument("reports", nargs=-1, required=True, metavar="[NAME=]REPORT...")
def prepare_blind(question: str, out: Path, seed: int | None, reports: tuple[str, ...]) -> None:
    """Prepare a folder for a scorer, who is to follow its brief.md.

    `scores` averages the reports that have one NAME, which by default is the path. The cited pages come from
    the manuals that have been downloaded.
    """
    named = [(report.partition("=")[0], Path(report.split("=", 1)[-1])) for report in reports]
    if len(dict(named)) < len(named) or len(named) > 26:
        raise click.UsageError("Give at most 26 reports, each with a name of its own.")
    if seed is not None:
        random.Random(seed).shuffle(named)
    if missing := blind.prepare(question, dict(named), out):
        say(f"No manual here has these cited pages: {', '.join(missing)}")
    say(f"Give the scorer {out / 'brief.md'}. The key is {scores.key_file(out)}")


@main.command("record")
@click.argument("folder", type=_FOLDER)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def record_run(folder: Path, out: Path) -> None:
    """Save the finished run in FOLDER, with its pages, for tests/unit/agent/test_recorded_run.py."""
    record.record(folder, out)


@main.command("scores")
@click.argument("folders", type=_FOLDER, nargs=-1, required=True)
def show_scores(folders: tuple[Path, ...]) -> None:
    """Print each report's mean scores over FOLDERS, under its real name."""
    click.echo(scores.table(folders))


if __name__ == "__main__":
    try:
        main()
    except (DemoError, FolderInUse, MissingToolError, OSError) as error:
        sys.exit(f"error: {error}")
