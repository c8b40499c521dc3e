"""Run the benchmarks named, or all of them. Exits 1 if a target is missed."""

import sys
from functools import partial
from pathlib import Path

import click

from benchmarks import fleet, paced, pods, runner
from tests.support import tools
from tests.support.paced_model import Pace

BENCHMARKS = {
    "paced": paced.one_call_a_turn,
    "batched": paced.several_calls_a_turn,
    "latency": pods.latency,
    "eviction": pods.eviction,
    "status": fleet.status_delay,
    "growth": runner.growth,
    "memory": runner.memory,
    "connections": runner.connections,
    "backlog": fleet.backlog,
    "burst": fleet.burst,
    "crowd": fleet.crowd,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--repeats", type=click.IntRange(1), default=5, show_default=True)
@click.option(
    "--articles",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The article set's folder, for `memory`. Without it, the manual's largest pages are used.",
)
@click.option(
    "--pace",
    type=(click.FloatRange(0), click.FloatRange(1)),
    default=(paced.PACE.first_token, paced.PACE.tokens_a_second),
    show_default=True,
    help="Seconds to the model's first token, and tokens a second after it, for `paced` and `batched`.",
)
def main(names: tuple[str, ...], repeats: int, articles: Path | None, pace: tuple[float, float]) -> None:
    tools.add_to_path()
    benchmarks = BENCHMARKS | {"memory": partial(runner.memory, articles=articles)}
    benchmarks |= {name: partial(BENCHMARKS[name], pace=Pace(*pace)) for name in ("paced", "batched")}
    missed = 0
    for name in names or benchmarks:
        for figure in benchmarks[name](repeats):
            click.echo(f"{name:<12}{figure}")
            missed += figure.missed
    sys.exit(f"{missed} targets missed" if missed else 0)


if __name__ == "__main__":
    main()
