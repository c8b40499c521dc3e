"""The one adapter to the Kubernetes API: dicts in and out, with timeouts and patience for 429."""

import asyncio
import contextlib
import copy
import json
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

import aiohttp
from kubernetes.aio.client.rest import RESTClientObject

from research_core.api.base import API_VERSION
from research_core.kube.access import Access, Headers, load_access
from research_core.kube.clock import ServerClock
from research_core.proxy_middleware import set_proxy
from research_core.text import one_line

Object = dict[str, Any]

_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5)
_WATCH_SECONDS = 240
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str

    def path(self, namespace: str | None, *rest: str) -> str:
        root = "apis" if "/" in self.api_version else "api"
        parts = [*(["namespaces", namespace] if namespace is not None else []), self.plural, *rest]
        if any(part in ("", ".", "..") or "/" in part for part in parts):
            raise ApiError(404, "NotFound", "that is not a valid name")
        return "/".join(["", root, self.api_version, *(quote(part, safe="") for part in parts)])


TASKS = Kind(API_VERSION, "researchtasks")
SCHEDULES = Kind(API_VERSION, "researchschedules")
PODS = Kind("v1", "pods")
SECRETS = Kind("v1", "secrets")
CONFIG_MAPS = Kind("v1", "configmaps")
EVENTS = Kind("v1", "events")
LEASES = Kind("coordination.k8s.io/v1", "leases")


class ApiError(Exception):
    """The API server's refusal. A status of 0 means that it could not be reached."""

    def __init__(self, status: int, reason: str, message: str, details: Object | None = None) -> None:
        super().__init__(one_line(message, 1000))
        self.status = status
        self.reason = reason
        self.details = details or {}

    @classmethod
    def of(cls, status: int, body: Object) -> Self:
        return cls(status, body.get("reason", ""), body.get("message", ""), body.get("details"))

    @property
    def unavailable(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


class Kube:
    def __init__(self, access: Access) -> None:
        self._access = access
        self.configuration = access.configuration
        self.namespace = access.namespace
        """The context's namespace, or the pod's own."""
        self.ssl_context = RESTClientObject(self.configuration).ssl_context
        # From 3.13 Python demands key identifiers, which older EKS clusters lack and kubectl does without.
        self.ssl_context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._session = aiohttp.ClientSession(
            # No limit: watches hold their connections, and must not starve other requests.
            connector=aiohttp.TCPConnector(ssl=self.ssl_context, limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[self.route],
            read_bufsize=2**21,  # a watch event is one line
        )
        self._token: str | None = None
        self.clock = ServerClock()

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(
        cls, *, kubeconfig: str | None = None, context: str | None = None, anonymous: bool = False
    ) -> AsyncIterator[Self]:
        """Use the kubeconfig, or in a pod without one its service account. `anonymous` drops the login."""
        kube = cls(await load_access(kubeconfig, context, anonymous=anonymous))
        async with kube._session:
            yield kube

    def as_bearer(self, token: str) -> Self:
        """The same connections, with another's token."""
        other = copy.copy(self)
        other._token = token
        return other

    async def headers(self) -> Headers:
        """Asked for each request, because a service account's token is rotated."""
        if self._token is not None:
            return [("Authorization", f"Bearer {self._token}")]
        token = await self.configuration.get_api_key_with_prefix("BearerToken", alias="authorization")
        return ([("Authorization", token)] if token else []) + self._access.impersonation

    async def route(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """The middleware for any session that talks to this API server."""
        request.server_hostname = self.configuration.tls_server_name
        set_proxy(request, self._access.proxy)
        return await send(request)

    async def request(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        *,
        params: Mapping[str, str] | None = None,
        accept: str = "*/*",
    ) -> Object:
        async with self._send(method, path, body, params, _TIMEOUT, accept) as response:
            result: Object = await response.json()
            return result

    async def get(self, kind: Kind, namespace: str | None, name: str) -> Object | None:
        """The live object, or None if there is none."""
        return await self._find(kind, namespace, name)

    async def metadata(self, kind: Kind, namespace: str, name: str, *, cached: bool = False) -> Object | None:
        """As `get`, without the cost of sending the whole object. `cached` spares etcd, and may be stale."""
        params = {"resourceVersion": "0"} if cached else None
        found = await self._find(kind, namespace, name, params=params, accept=_METADATA)
        return found["metadata"] if found else None

    async def _find(self, kind: Kind, namespace: str | None, name: str, **options: Any) -> Object | None:
        try:
            return await self.request("GET", kind.path(namespace, name), **options)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def list(
        self, kind: Kind, namespace: str | None, *, labels: str = "", metadata_only: bool = False
    ) -> AsyncIterator[Object]:
        params, accept = {"limit": "250", "labelSelector": labels}, _METADATA_LIST if metadata_only else "*/*"
        while True:
            page = await self.request("GET", kind.path(namespace), params=params, accept=accept)
            for item in page["items"] or []:  # an empty list of metadata has null here
                yield item
            if not (token := page["metadata"].get("continue")):
                return
            params["continue"] = token

    async def create(
        self, kind: Kind, namespace: str | None, body: Object, *, dry_run: bool = False
    ) -> Object:
        params = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        return await self.request("POST", kind.path(namespace), body, params=params)

    async def replace(self, kind: Kind, body: Object, *subresource: str) -> Object:
        """Write a whole object; with a resourceVersion in it, only if nobody else has meanwhile."""
        path = kind.path(body["metadata"].get("namespace"), body["metadata"]["name"], *subresource)
        return await self.request("PUT", path, body, params={"fieldValidation": "Strict"})

    async def patch(self, kind: Kind, namespace: str, name: str, body: Object) -> Object:
        """Apply a JSON merge patch."""
        params = {"fieldValidation": "Strict"}
        return await self.request("PATCH", kind.path(namespace, name), body, params=params)

    async def delete(
        self, kind: Kind, namespace: str, name: str, *, uid: str | None = None, version: str | None = None
    ) -> bool:
        """Say whether there was such an object. `uid` spares a namesake, and `version` one that changed."""
        preconditions = {"uid": uid or None, "resourceVersion": version}
        options = {"propagationPolicy": "Background", "preconditions": preconditions}
        try:
            await self.request("DELETE", kind.path(namespace, name), options)
        except ApiError as error:
            if error.status in (404, 409):
                return False
            raise
        return True

    async def watch(self, kind: Kind, namespace: str, name: str) -> AsyncIterator[tuple[str, Object]]:
        """One object's recent state and then its changes, until the server ends the watch."""
        params = {
            "watch": "1",
            # Asked for the very latest, the server waits for its cache, and on an old etcd gives up with 504.
            "resourceVersion": "0",
            "fieldSelector": f"metadata.name={name}",
            "timeoutSeconds": f"{_WATCH_SECONDS}",
        }
        timeout = aiohttp.ClientTimeout(total=_WATCH_SECONDS + 15, sock_connect=5)
        async with self._send("GET", kind.path(namespace), None, params, timeout) as response:
            async for line in response.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError.of(event["object"].get("code", 500), event["object"])
                yield event["type"], event["object"]

    @contextlib.asynccontextmanager
    async def _send(
        self,
        method: str,
        path: str,
        body: Object | None,
        params: Mapping[str, str] | None,
        timeout: aiohttp.ClientTimeout,
        accept: str = "*/*",
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            for tries_left in (3, 2, 1, 0):
                sent = time.time()
                async with self._session.request(
                    method,
                    self.configuration.host.rstrip("/") + path,
                    params=params,
                    data=None if body is None else _encode(body),
                    headers=[*await self.headers(), ("Content-Type", content_type), ("Accept", accept)],
                    timeout=timeout,
                ) as response:
                    if response.ok:
                        self.clock.observe(response.headers.get("Date"), sent=sent)
                        yield response
                        return
                    if response.status != 429 or not tries_left:
                        raise await _refusal(response)
                    wait = response.headers.get("Retry-After", "")
                await asyncio.sleep(min(int(wait), 10) if wait.isdigit() else 1)
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = str(error) or "it did not answer in time"
            raise ApiError(0, "Unreachable", f"cannot reach the API server: {cause}") from error


def _encode(body: Object) -> bytes:
    """Escaping would triple a full ConfigMap of non-Latin text, and take it past the request limit."""
    return json.dumps(body, ensure_ascii=False).encode(errors="replace")


async def _refusal(response: aiohttp.ClientResponse) -> ApiError:
    if response.content_type == "application/json":
        return ApiError.of(response.status, await response.json())
    return ApiError(response.status, response.reason or "", await response.text(errors="replace"))
