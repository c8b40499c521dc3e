"""Keep the caches current. kopf delivers the events; listings catch the deletions that it misses."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import aiohttp
import kopf

from research_core.kube.client import ApiError, Kind, Kube, Object
from research_operator.cache import Cache

log = logging.getLogger(__name__)


class CannotWatch(Exception):
    pass


@dataclass(frozen=True)
class Watched:
    kind: Kind
    cache: Cache[Any]
    labels: str = ""


class Watches:
    def __init__(self, kube: Kube, watched: Sequence[Watched], namespaces: Sequence[str]) -> None:
        self._kube = kube
        self._watched = watched
        self._namespaces = namespaces
        self._gap = asyncio.Event()

    async def fill(self) -> None:
        """List everything once. kopf does not say when it has, and idles if a CRD is missing."""
        for watched in self._watched:
            try:
                await self._list(watched)
            except ApiError as error:
                advice = "install the CRDs (`research-operator crds`)" if error.status == 404 else error
                raise CannotWatch(f"cannot list {watched.kind.plural}: {advice}") from error

    async def follow(self, *, on_started: Callable[[], None]) -> None:
        """kopf takes the signal handlers as it starts; `on_started` is the moment to take them back."""
        registry = kopf.OperatorRegistry()
        settings = _kopf_settings()
        for watched in self._watched:
            _register(watched, registry, settings)
        configuration = self._kube.configuration
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._kube.ssl_context, limit=0),
            middlewares=[self._kube.route, self._on_request],
        ) as session:

            @kopf.on.login(registry=registry)
            async def login(**_: Any) -> kopf.AiohttpSession:
                return kopf.AiohttpSession(server=configuration.host, aiohttp_session=session)

            # kopf.operator() would, on leaving, cancel every other task of the process.
            tasks = await kopf.spawn_tasks(
                registry=registry,
                settings=settings,
                standalone=True,
                clusterwide=not self._namespaces,
                namespaces=self._namespaces,
                identity=cast(Any, "standalone"),
            )
            on_started()
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                raise CannotWatch(f"the watches stopped: {done.pop()!r}")
            finally:
                # kopf never cancels its discovery requests, which would fail once it closes the session.
                running = {*tasks, *filter(_runs_kopf, asyncio.all_tasks())}
                for task in running:
                    task.cancel()
                await asyncio.wait(running, timeout=3)

    async def relist(self, *, every: float) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._gap.wait(), every)
            await asyncio.sleep(3)  # the kinds lose their places together
            self._gap.clear()
            try:
                for watched in self._watched:
                    await self._list(watched)
            except ApiError as error:
                log.warning("Listing failed, and will be tried again: %s", error)
                self._gap.set()

    async def _list(self, watched: Watched) -> None:
        if not self._namespaces:
            await self._list_in(watched, None)
        for namespace in self._namespaces:
            try:
                await self._list_in(watched, namespace)
            except ApiError as error:
                # A deleted namespace takes the operator's Role with it, and must not stop the others.
                if error.status != 403 or len(self._namespaces) == 1:
                    raise
                log.error("The namespace %s is not served: %s", namespace, error)

    async def _list_in(self, watched: Watched, namespace: str | None) -> None:
        unseen = {entry.uid for entry in watched.cache if namespace in (None, entry.namespace)}
        async for body in self._kube.list(watched.kind, namespace, labels=watched.labels):
            unseen.discard(body["metadata"]["uid"])
            watched.cache.put(body)
        for uid in unseen:  # each was known before this consistent listing began, so it is gone
            watched.cache.remove(uid)

    async def _on_request(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        request.headers.update(await self._kube.headers())
        response = await send(request)
        # kopf lists when it has lost its place in a watch, and never reports what was deleted meanwhile.
        if "limit" in request.url.query:
            self._gap.set()
        return response


def _runs_kopf(task: asyncio.Task[Any]) -> bool:
    return any(frame.f_globals["__name__"].startswith("kopf.") for frame in task.get_stack(limit=1))


def _register(watched: Watched, registry: kopf.OperatorRegistry, settings: kopf.OperatorSettings) -> None:
    group, _, version = watched.kind.api_version.rpartition("/")

    @kopf.on.event(group, version, watched.kind.plural, registry=registry, id=watched.kind.plural)
    async def store(event: kopf.RawEvent, **_: Any) -> None:
        body = cast(Object, event["object"])
        if event["type"] == "DELETED":
            watched.cache.remove(body["metadata"]["uid"])
        else:
            watched.cache.put(body)

    if watched.labels:
        settings.watching.label_selectors[group, version, watched.kind.plural] = watched.labels


class _NoDiffs(kopf.DiffBaseStorage):
    """kopf copies each event's whole object to find what changed, which only handlers of changes need."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        pass


def _kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.5  # an idle worker holds its object's whole body
    settings.queueing.exit_timeout = 0.1
    settings.networking.request_timeout = 60
    settings.networking.connect_timeout = 5
    settings.networking.error_backoffs = itertools.repeat(1)  # the Lease decides when to give up
    settings.watching.server_timeout = 240
    settings.watching.client_timeout = 255
    settings.watching.chunk_size = 250
    return settings
