"""The research-gateway command."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from pathlib import Path

import click
import uvicorn
import yaml
from kubernetes.aio.config import ConfigException
from pydantic import ValidationError

from research_core import logs
from research_core.api.base import explain
from research_core.kube.client import Kube
from research_core.text import one_line
from research_gateway.app import create_app
from research_gateway.profiles import Profiles, load_profiles

log = logging.getLogger(__name__)

_GRACE_SECONDS = 10
# Longer than a load balancer keeps an idle connection, so that it never reuses one that is closing.
_KEEP_ALIVE_SECONDS = 650


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        log.info("listening on %s port %d", self.config.host or "every address,", self.config.port)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        self._stopping.set()  # uvicorn waits for responses to end, and a stream would not
        await super().shutdown(sockets)

    def stop(self, *_: object) -> None:
        self.should_exit = True


async def serve(host: str, port: int, profiles: Profiles | None = None) -> None:
    async with contextlib.AsyncExitStack() as stack:
        try:
            kube = await stack.enter_async_context(Kube.connect(anonymous=True))
        except (ConfigException, OSError, yaml.YAMLError) as error:
            advice = "set KUBECONFIG, or run in a pod with its service account mounted"
            raise click.ClickException(f"no cluster to use: {advice} ({one_line(str(error))})") from None
        stopping = asyncio.Event()
        config = uvicorn.Config(
            create_app(kube, stopping, profiles),
            host=host,
            port=port,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = _Server(config, stopping)
        # uvicorn raises the signal again once it has stopped, which would make a clean stop a failure.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.stop)
        await server.serve()


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--host", help="The address to listen on.  [default: all in a pod, else 127.0.0.1]")
@click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True)
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "--profiles",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON file of the profiles and their MCP servers, for the form to offer. The chart writes it.",
)
@click.version_option(package_name="research-operator")
def main(host: str | None, port: int, log_format: str, profiles: Path | None) -> None:
    """Serve the HTTP API and the pages for ResearchTasks.

    The kubeconfig, or the pod, only says where the cluster is. Each request is made with its caller's token.
    """
    logs.configure(log_format)
    if host is None:
        host = "" if "KUBERNETES_SERVICE_HOST" in os.environ else "127.0.0.1"
    try:
        offered = load_profiles(profiles) if profiles else None
    except ValidationError as error:
        raise click.BadParameter(explain(error), param_hint="--profiles") from None
    asyncio.run(serve(host, port, offered))
