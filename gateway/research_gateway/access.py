"""Who is calling, and what the cluster lets them do. The gateway decides nothing itself."""

import asyncio
import re
from collections.abc import Mapping
from typing import Annotated

from fastapi import Path, Request

from research_core.api.task import NAME_PATTERN
from research_core.kube.client import TASKS, Kind, Kube
from research_core.kube.rights import may, unless_forbidden
from research_gateway import refusals
from research_gateway.problems import Problem

NAMESPACES = Kind("v1", "namespaces")
_IDENTITY = Kind("authentication.k8s.io/v1", "selfsubjectreviews")
# With an empty token or one that starts with a space, the API server would let the caller in as anonymous.
_TOKEN = re.compile("[!-~]+")

NAMESPACE_PATTERN = "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
Namespace = Annotated[str, Path(pattern=NAMESPACE_PATTERN)]
TaskName = Annotated[str, Path(max_length=253, pattern=NAME_PATTERN)]
WatchName = TaskName


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip(" ") if scheme.lower() == "bearer" else None


def connect(request: Request, token: str | None) -> Kube:
    """The cluster as the holder of `token` sees it. Nothing else in the gateway makes a client."""
    if token is None:
        raise Problem(401, "send a Kubernetes token, as `Authorization: Bearer TOKEN`")
    if not _TOKEN.fullmatch(token):
        raise Problem(401, "that is not a token: a token is printable ASCII with no spaces")
    kube: Kube = request.app.state.kube
    return kube.as_bearer(token)


async def username(kube: Kube) -> str:
    review = await kube.create(
        _IDENTITY, None, {"apiVersion": _IDENTITY.api_version, "kind": "SelfSubjectReview"}
    )
    return str(review["status"]["userInfo"]["username"])


def service_account(username: str) -> tuple[str, str] | None:
    """The service account's namespace and name, or None for any other user."""
    found = re.fullmatch("system:serviceaccount:([^:]*):([^:]*)", username)
    return (found[1], found[2]) if found else None


async def allowed(
    kube: Kube, namespace: str, names: Mapping[str, str], *, kind: Kind = TASKS
) -> dict[str, bool]:
    """`may` for several verbs, each with the name that it acts on. Pages hide buttons by it."""
    answers = await asyncio.gather(*(may(kube, verb, namespace, it, kind=kind) for verb, it in names.items()))
    return dict(zip(names, answers, strict=True))


async def why_namespace_is_gone(kube: Kube, namespace: str) -> str | None:
    """None if the namespace exists, or if the caller may not read it."""
    with unless_forbidden():
        if (found := await kube.get(NAMESPACES, None, namespace)) is None:
            return refusals.missing_namespace(namespace)
        if "deletionTimestamp" in found["metadata"]:
            return refusals.terminating_namespace(namespace)
    return None


async def why_not_create(kube: Kube, namespace: str) -> str | None:
    """What would stop any new task, so that nobody types a question in vain."""
    if not await may(kube, "create", namespace):
        return refusals.missing_right(await username(kube), "create", TASKS.plural, namespace)
    return await why_namespace_is_gone(kube, namespace)
