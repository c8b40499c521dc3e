"""/healthz, /readyz and /metrics."""

import contextlib
from collections.abc import AsyncIterator, Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest


@contextlib.asynccontextmanager
async def serve(
    *,
    host: str | None,
    port: int,
    live: Callable[[], bool],
    ready: Callable[[], bool],
    before_scrape: Callable[[], None],
) -> AsyncIterator[None]:
    async def scrape(_: web.Request) -> web.Response:
        before_scrape()
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.router.add_get("/healthz", _probe(live, "reconciling has stopped"))
    app.router.add_get("/readyz", _probe(ready, "the Lease cannot be read"))
    app.router.add_get("/metrics", scrape)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield
    finally:
        await runner.cleanup()


def _probe(check: Callable[[], bool], complaint: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(text="ok\n") if check() else web.Response(status=503, text=f"{complaint}\n")

    return handle
