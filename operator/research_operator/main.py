"""The research-operator command."""

import asyncio
import logging
import os
import signal
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import click
import yaml
from pydantic import ValidationError

from research_core import logs
from research_core.api.base import explain
from research_core.api.settings import Settings
from research_core.store import roles, schema
from research_core.store.database import Database
from research_core.store.retry import DatabaseUnavailable, RetryPolicy, describe
from research_core.text import one_line

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def main() -> None:
    """Run research agents on Kubernetes. DATABASE_URL names the PostgreSQL database."""


@main.command()
@click.option("--config", type=_FILE, required=True, help="The settings, as YAML.")
@click.option("--host", help="The address for probes and metrics.  [default: all]")
@click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True, help="Their port.")
def run(config: Path, host: str | None, port: int) -> None:
    """Run the controller, in a cluster or on a kubeconfig."""
    from research_operator import app  # the other commands need neither kopf nor the Kubernetes client

    settings = _settings(config)
    logs.configure(settings.log_format)
    _run(app.run(settings, database_url=_database_url(), host=host, port=port))


@main.command()
@click.option("--config", type=_FILE, help="The settings, to check that their isolation is possible.")
@click.option("--defer", is_flag=True, help="Leave it to `run` if Postgres is away or refuses the roles.")
def migrate(config: Path | None, defer: bool) -> None:
    """Create the schema, or bring it up to date."""
    settings = _settings(config) if config else None
    logs.configure(settings.log_format if settings else "text")
    # As process 1 it would ignore the signal. Postgres rolls an unfinished migration back.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    _run(_migrate(_database_url(), settings, defer=defer))


@main.command()
def crds() -> None:
    """Print the CustomResourceDefinitions."""
    from research_core.api import crd

    click.echo(yaml.safe_dump_all(crd.manifests(), sort_keys=False, allow_unicode=True), nl=False)


async def _migrate(url: str, settings: Settings | None, *, defer: bool) -> None:
    try:
        async with Database(url, size=1, policy=RetryPolicy(deadline=2) if defer else None) as database:
            log.info("The schema is at version %d", await schema.migrate(database))
            if settings is None or settings.isolation == "role":
                with roles.explaining_refusals():
                    await database.run(roles.set_up)
    except (DatabaseUnavailable, roles.CannotIsolate) as error:
        # Without the settings it is not known whether roles are wanted.
        may_not_matter = settings is None and isinstance(error, roles.CannotIsolate)
        if not (defer or may_not_matter):
            raise
        log.warning("Left to the operator: %s", describe(error))


def _settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(yaml.safe_load(path.read_text()))
    except ValidationError as error:
        raise click.ClickException(f"{path}: {explain(error)}") from None
    except (yaml.YAMLError, OSError, UnicodeError) as error:
        raise click.ClickException(f"{path}: {one_line(str(error))}") from None


def _database_url() -> str:
    if not (url := os.environ.get("DATABASE_URL")):
        raise click.ClickException("set DATABASE_URL to postgresql://user:password@host:5432/database")
    return url


def _run(work: Coroutine[Any, Any, None]) -> None:
    try:
        asyncio.run(work)
    except asyncio.CancelledError:
        pass  # a signal came before there was anything to hand over
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise click.ClickException(describe(cause) or type(cause).__name__) from None
