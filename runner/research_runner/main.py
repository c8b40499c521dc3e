"""The research-runner command."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Coroutine
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, cast

import click

from research_runner import startup

if TYPE_CHECKING:
    from research_core.api.launch import Launch

startup.trim_libraries()

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class _BadInput(click.ClickException):
    exit_code = 2


@click.group()
@click.version_option(package_name="research-operator")
def main() -> None:
    """The research agent."""


@main.command()
@click.argument("task", type=_FILE)
@click.option("--profile", type=_FILE, required=True, help="One profile, as in the Helm values.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for the results.")
@click.option("--attach", type=_FILE, multiple=True, help="A file to research. Repeat for each.")
def local(task: Path, profile: Path, out: Path | None, attach: tuple[Path, ...]) -> None:
    """Run the ResearchTask in the file TASK without a cluster, and print its report.

    DATABASE_URL names a PostgreSQL database; keys come from OPENAI_API_KEY and SEARCH_API_KEY,
    and for other models from WRITE_MODEL_API_KEY and JUDGE_MODEL_API_KEY.
    An MCP server's token comes from MCP_TOKEN_ and its name in capitals, such as MCP_TOKEN_WIKI.
    The same command again resumes the run, or reprints its report.

    Exits with 0 for a report, 1 if the run failed or was taken over, and 2 on bad input.
    """
    with startup.importing():
        from research_runner.local import inputs, session

    try:
        job = inputs.read(task, profile, out, attach)
    except inputs.BadInput as error:
        raise _BadInput(str(error)) from None
    _exit_with(session.run(job))


@main.command()
def run() -> None:
    """Run one attempt in a pod. The operator calls this."""
    with startup.importing():
        from research_runner import pod

    _exit_with(pod.run(*_launch("run")))


@main.command()
def probe() -> None:
    """Try the database, the models and the search from a pod, for `kubectl research doctor --probe`."""
    with startup.importing():
        from research_runner import probe

    _exit_with(probe.run(*_launch("probe")))


def _launch(command: str) -> tuple["Launch", str]:
    """What the operator gives a pod: the launch, and the database's URL."""
    from research_core.api.launch import LAUNCH_VARIABLE, Launch

    if not {LAUNCH_VARIABLE, "DATABASE_URL"} <= os.environ.keys():
        raise _BadInput(f"only the operator can start `{command}`; use `local` without a cluster")
    return Launch.model_validate_json(os.environ[LAUNCH_VARIABLE]), os.environ["DATABASE_URL"]


def _exit_with(work: Coroutine[Any, Any, int]) -> NoReturn:
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # the report is UTF-8 in any locale
    code = asyncio.new_event_loop().run_until_complete(work)
    _flush_traces()
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(code)  # a tidy exit would wait for abandoned calls


def _flush_traces() -> None:
    """Give LangSmith a moment to send what is left. Its outage must not hold the runner."""
    if tracing := sys.modules.get("langchain_core.tracers.langchain"):
        flushing = threading.Thread(target=tracing.wait_for_all_tracers, daemon=True)
        flushing.start()
        flushing.join(5)
