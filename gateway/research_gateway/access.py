"""Who is calling, and what the cluster lets them do. The gateway decides nothing itself."""

import re
from typing import Annotated

from fastapi import Path, Request

from research_core.api.base import GROUP
from research_core.kube.client import TASKS, Kind, Kube
from research_gateway.problems import Problem

_IDENTITY = Kind("authentication.k8s.io/v1", "selfsubjectreviews")
_ACCESS = Kind("authorization.k8s.io/v1", "selfsubjectaccessreviews")
# With an empty token or one that starts with a space, the API server would let the caller in as anonymous.
_TOKEN = re.compile("[!-~]+")

NAMESPACE_PATTERN = "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
Namespace = Annotated[str, Path(pattern=NAMESPACE_PATTERN)]
TaskName = Annotated[str, Path(max_length=253, pattern="^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]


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


async def may(kube: Kube, verb: str, namespace: str, name: str = "") -> bool:
    """Whether the caller may do this to a task, as `kubectl auth can-i` would say."""
    what = {"group": GROUP, "resource": TASKS.plural, "verb": verb, "namespace": namespace, "name": name}
    body = {"apiVersion": _ACCESS.api_version, "kind": "SelfSubjectAccessReview"}
    review = await kube.create(_ACCESS, None, body | {"spec": {"resourceAttributes": what}})
    return bool(review["status"]["allowed"])
