"""The process: serve the probes, wait for the Lease, lead, and hand over."""

import asyncio
import contextlib
import gc
import logging
import os
import secrets
import signal
import socket

import aiohttp

from research_core.api.budget import seconds
from research_core.api.settings import Settings
from research_core.kube.client import Kube
from research_core.proxy_middleware import environment_proxy
from research_core.store.database import Database
from research_core.store.retry import RetryPolicy
from research_operator.controller import Controller
from research_operator.runtime import metrics, probes
from research_operator.runtime.lease import Lease
from research_operator.runtime.monitor import Monitor

log = logging.getLogger(__name__)

# Long enough for a dropped connection. An outage is waited out by the monitor and the work queue.
_POLICY = RetryPolicy(deadline=2, operation_timeout=10)


async def run(settings: Settings, *, database_url: str, host: str | None, port: int) -> None:
    identity = os.environ.get("POD_NAME") or f"{socket.gethostname()}-{secrets.token_hex(4)}"
    this = asyncio.current_task()
    assert this

    def stop_on_signals() -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, this.cancel)

    stop_on_signals()
    gc.freeze()  # the imported modules never become garbage, and make up most of what a collection scans
    gc.set_threshold(10_000)
    async with (
        Kube.connect() as kube,
        Database(database_url, size=4, policy=_POLICY) as database,
        Database(database_url, size=1, policy=_POLICY) as polled,  # busy workers must not delay the poll
        aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=15),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[environment_proxy],
        ) as webhooks,
    ):
        lease = Lease(
            kube,
            namespace=settings.namespace,
            name=settings.installation,
            identity=identity,
            duration=seconds(settings.timing.lease),
        )
        controller = Controller(
            settings=settings,
            kube=kube,
            database=database,
            database_url=database_url,
            monitor=Monitor(polled, settings),
            lease=lease,
            webhooks=webhooks,
        )
        async with probes.serve(
            host=host,
            port=port,
            live=controller.live,
            ready=lambda: lease.contacted,
            before_scrape=controller.count_tasks,
        ):
            with contextlib.suppress(asyncio.CancelledError):
                try:
                    log.info("Waiting for the Lease as %s", identity)
                    await lease.acquire()
                    log.info("Leading")
                    metrics.LEADER.set(1)
                    async with asyncio.TaskGroup() as group:
                        group.create_task(lease.keep())
                        group.create_task(controller.run(on_watching=stop_on_signals))
                finally:
                    await lease.release()
