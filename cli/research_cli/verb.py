"""What makes an async function a verb of the plugin."""

import functools
import os
import sys
from collections.abc import Callable, Coroutine
from typing import Any

import click

from research_cli import errors
from research_cli.options import chosen_cluster, cluster_options


class _Verb(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # As in kubectl, a bare --dry-run takes no value; click would give it the next word.
        end = args.index("--") if "--" in args else len(args)
        flags = ["--dry-run=client" if arg == "--dry-run" else arg for arg in args[:end]]
        return super().parse_args(ctx, flags + args[end:])


def verb(function: Callable[..., Coroutine[Any, Any, None]]) -> click.Command:
    """The function gets a Cluster, then its options. It fails by raising."""

    @functools.wraps(function)
    def invoke(**options: Any) -> None:
        import asyncio

        context = click.get_current_context()
        cluster = chosen_cluster(context)

        async def connected() -> None:
            async with cluster:
                await function(cluster, **options)

        try:
            asyncio.run(connected())
            sys.stdout.flush()
        except KeyboardInterrupt:
            if cluster.interrupt_message:
                click.echo(cluster.interrupt_message, err=True)
            context.exit(errors.INTERRUPTED)
        except BrokenPipeError:
            # Otherwise the interpreter complains when it flushes at exit.
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            context.exit(errors.BROKEN_PIPE)

    return cluster_options(click.command(cls=_Verb)(invoke))
