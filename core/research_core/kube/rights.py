"""Ask what the caller may do, and carry on without what it may not."""

import contextlib
from collections.abc import Iterator

from research_core.kube.client import TASKS, ApiError, Kind, Kube

_REVIEWS = Kind("authorization.k8s.io/v1", "selfsubjectaccessreviews")


async def may(kube: Kube, verb: str, namespace: str, name: str = "", *, kind: Kind = TASKS) -> bool:
    """Whether the caller may do this, as `kubectl auth can-i` would say. The namespace "" is all of them."""
    group = kind.api_version.rpartition("/")[0]
    what = {"group": group, "resource": kind.plural, "verb": verb, "namespace": namespace, "name": name}
    body = {"apiVersion": _REVIEWS.api_version, "kind": "SelfSubjectAccessReview"}
    review = await kube.create(_REVIEWS, None, body | {"spec": {"resourceAttributes": what}})
    return bool(review["status"]["allowed"])


@contextlib.contextmanager
def unless_forbidden() -> Iterator[None]:
    """Skip the rest of the block if the API server answers 403."""
    try:
        yield
    except ApiError as error:
        if error.status != 403:
            raise
