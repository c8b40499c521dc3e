"""Who is calling, and what the cluster lets them do. The gateway decides nothing itself."""

import re
from typing import Annotated

from fastapi import Path, Request

from research_core.api.task import NAME_PATTERN
from research_core.kube.client import TASKS, ApiError, Kind, Kube
from research_gateway import refusals
from research_gateway.problems import Problem

NAMESPACES = Kind("v1", "namespaces")
_IDENTITY = Kind("authentication.k8s.io/v1", "selfsubjectreviews")
_ACCESS = Kind("authorization.k8s.io/v1", "selfsubjectaccessreviews")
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
    """Its namespace and its name, if the user is one."""
    found = re.fullmatch("system:serviceaccount:([^:]*):([^:]*)", username)
    return (found[1], found[2]) if found else None


async def may(kube: Kube, verb: str, namespace: str, name: str = "", *, kind: Kind = TASKS) -> bool:
    """Whether the caller may do this, as `kubectl auth can-i` would say. The namespace "" is all of them."""
    group = kind.api_version.rpartition("/")[0]
    what = {"group": group, "resource": kind.plural, "verb": verb, "namespace": namespace, "name": name}
    body = {"apiVersion": _ACCESS.api_version, "kind": "SelfSubjectAccessReview"}
    review = await kube.create(_ACCESS, None, body | {"spec": {"resourceAttributes": what}})
    return bool(review["status"]["allowed"])


async def why_namespace_is_gone(kube: Kube, namespace: str) -> str | None:
    """None if it is there, or if the caller may not know."""
    try:
        found = await kube.get(NAMESPACES, None, namespace)
    except ApiError as error:
        if error.status != 403:
            raise
        return None
    if found is None:
        return refusals.missing_namespace(namespace)
    return refusals.terminating_namespace(namespace) if "deletionTimestamp" in found["metadata"] else None


async def why_not_create(kube: Kube, namespace: str) -> str | None:
    """What would stop any new task, so that nobody types a question in vain."""
    if not await may(kube, "create", namespace):
        return refusals.missing_right(await username(kube), "create", TASKS.plural, namespace)
    return await why_namespace_is_gone(kube, namespace)
