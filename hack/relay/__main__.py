"""The relay's commands."""

import contextlib
import signal
import sys
import time
from pathlib import Path

import click

from hack.relay.answers import CALL_FORM, MalformedAnswer
from hack.relay.folder import Folder
from hack.relay.server import FolderInUse, Relay

OVER, TIMED_OUT = 3, 4

_folder = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def main() -> None:
    """An OpenAI-compatible server on loopback that writes each request to a folder and returns the answer
    put beside it, so that any strong model can drive a run with no key."""


@main.command()
@_folder
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
def serve(folder: Path, port: int) -> None:
    """Print the base URL, and serve until interrupted.

    A request that is identical to one in FOLDER shares its answer, so a run can be resumed or replayed.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), Relay(folder, port) as relay:
            click.echo(relay.url)
            signal.pause()
    except (FolderInUse, OSError) as error:
        raise click.ClickException(str(error)) from None


@main.command("next")
@_folder
@click.option("--model", help="Only the requests for this model.")
@click.option("--timeout", default=300.0, show_default=True, help="In seconds.")
def next_requests(folder: Path, model: str | None, timeout: float) -> None:
    """Wait for requests, and print the file to read for each.

    Exits with 3 if the run is over, and with 4 if nothing came in time.
    """
    relay, deadline = Folder(folder), time.monotonic() + timeout
    while not relay.is_over():
        if waiting := relay.waiting(model):
            for exchange in waiting:
                click.echo(exchange.to_read())
                if isinstance(problem := exchange.check(), MalformedAnswer):
                    click.echo(f"Correct {exchange.file('answer.md').name}: {problem}", err=True)
            return
        if time.monotonic() >= deadline:
            click.echo(f"Nothing came within {timeout:g} seconds. The run is not over: ask again.")
            sys.exit(TIMED_OUT)
        time.sleep(0.2)
    click.echo("The run is over.")
    sys.exit(OVER)


@main.command(epilog="\n\n".join(f"\b\n{paragraph}" for paragraph in CALL_FORM.split("\n\n")))
@_folder
@click.argument("number", type=click.IntRange(1))
def answer(folder: Path, number: int) -> None:
    """Check the answer on standard input, and put it in place. Plain text is the reply's content."""
    exchange = Folder(folder).exchange(number)
    if not exchange.file("request.json").exists():
        raise click.ClickException(f"There is no request {exchange.name} in {folder}.")
    if exchange.is_answered():
        raise click.ClickException(f"Request {exchange.name} has its answer already.")
    try:
        taken = exchange.submit(sys.stdin.buffer.read())
    except MalformedAnswer as problem:
        raise click.ClickException(f"{problem} Nothing was sent: answer {exchange.name} again.") from None
    calls = ", ".join(call.name for call in taken.calls) or "none"
    click.echo(f"Answered {exchange.name}. Words of text: {len(taken.text.split())}. Calls: {calls}.")


if __name__ == "__main__":
    main()
