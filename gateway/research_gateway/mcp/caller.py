"""The agent behind one request."""

import asyncio
import re
from dataclasses import dataclass

from fastapi import Request

from research_core.kube.client import Kube
from research_core.kube.tasks import Tasks
from research_gateway import access
from research_gateway.problems import Problem


@dataclass(frozen=True)
class Caller:
    kube: Kube
    username: str
    namespace: str | None
    """For a call that names none."""
    stopping: asyncio.Event
    """Set when the gateway shuts down."""

    def tasks(self, namespace: str | None) -> Tasks:
        if not (chosen := namespace or self.namespace):
            advice = "ask the user which to use, or have them add ?namespace=NAME to this server's URL"
            raise Problem.naming(
                [("namespace", f"is required, since this token has none of its own; {advice}")]
            )
        return Tasks(self.kube, chosen)


async def identify(request: Request) -> Caller:
    """Asks the cluster on every request, so that a refused token is a 401 already at connection."""
    kube = access.connect(request, access.bearer_token(request))
    username = await access.username(kube)
    in_url = request.query_params.get("namespace")
    if in_url and not re.fullmatch(access.NAMESPACE_PATTERN, in_url):
        raise Problem(400, "the namespace in the URL must be up to 63 small letters, digits and hyphens")
    home, _ = access.service_account(username) or (None, None)
    return Caller(kube, username, in_url or home, request.app.state.stopping)
