"""The person behind a page's request."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated

from fastapi import Depends, Request

from research_core.kube.client import Kube
from research_core.kube.tasks import Tasks
from research_core.kube.watches import Watches
from research_gateway import access
from research_gateway.access import Namespace
from research_gateway.pages import cookies


@dataclass(frozen=True)
class Visitor:
    kube: Kube
    username: str
    proxied: bool
    """The token came in a header, so signing out is not the gateway's to offer."""

    @property
    def id(self) -> str:
        """Tells one person from the next in a cookie or a form. It grants nothing."""
        return sha256(self.username.encode()).hexdigest()[:16]

    @property
    def home(self) -> str | None:
        """A service account's own namespace."""
        return account[0] if (account := access.service_account(self.username)) else None

    @property
    def short_name(self) -> str:
        return account[1] if (account := access.service_account(self.username)) else self.username


async def identify(request: Request, token: str | None, *, proxied: bool = False) -> Visitor:
    kube = access.connect(request, token)
    visitor = Visitor(kube, await access.username(kube), proxied)
    request.state.visitor = visitor  # for the header of every page, the error pages too
    return visitor


async def signed_in(request: Request) -> Visitor:
    if (from_proxy := access.bearer_token(request)) is not None:
        return await identify(request, from_proxy, proxied=True)
    return await identify(request, cookies.token(request))


SignedIn = Annotated[Visitor, Depends(signed_in)]


async def _tasks(visitor: SignedIn, namespace: Namespace) -> Tasks:
    return Tasks(visitor.kube, namespace)


VisitorsTasks = Annotated[Tasks, Depends(_tasks)]


async def _watches(visitor: SignedIn, namespace: Namespace) -> Watches:
    return Watches(visitor.kube, namespace)


VisitorsWatches = Annotated[Watches, Depends(_watches)]
