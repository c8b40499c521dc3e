"""Record a release in tests/fixtures/VERSION: python -m hack.freeze COMMIT

Run it once, in a checkout whose product code is COMMIT's, and never change the files afterwards.

    commit          where `make test-upgrade` finds the release
    interface.txt   its fields, Helm values, commands, routes, metrics and imports
    runs/           threads that it left at each stage, and the calls that it needed to finish them
    published/      a report's ConfigMap
"""

import shutil
import tempfile
import tomllib
from pathlib import Path

import click

from hack.freeze import published, runs
from tests.support import interface, seal, tools
from tests.support.postgres import Postgres
from tests.support.processes import run
from tests.support.releases import FIXTURES

_PRODUCT = ("core", "operator", "runner", "cli", "gateway", "charts", "requirements")


def _git(*args: str) -> str:
    return run("git", *args, cwd=tools.ROOT).stdout.strip()


@click.command(help=__doc__.partition(":")[0])
@click.argument("commit")
def main(commit: str) -> None:
    version = tomllib.loads((tools.ROOT / "pyproject.toml").read_text())["project"]["version"]
    if (target := FIXTURES / version).exists():
        raise click.ClickException(f"{version} is recorded already: raise the version in pyproject.toml")
    if changed := _git("diff", "--name-only", commit, "--", *_PRODUCT):
        raise click.ClickException(f"these files differ from {commit}:\n{changed}")
    tools.add_to_path()
    seal.seal()
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        folder = Path(scratch) / version
        runs.record(postgres, folder / "runs")
        published.record(postgres, folder / "published")
        (folder / "interface.txt").write_text("".join(f"{line}\n" for line in interface.lines()))
        (folder / "commit").write_text(_git("rev-parse", f"{commit}^{{commit}}") + "\n")
        shutil.copytree(folder, target)
    click.echo(f"Recorded {target.relative_to(tools.ROOT)}")


if __name__ == "__main__":
    main()
