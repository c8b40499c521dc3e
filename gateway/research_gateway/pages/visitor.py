"""The person behind a page's request."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from research_core.kube.client import Kube
from research_core.kube.tasks import Tasks
from research_gateway import access
from research_gateway.access import Namespace
from research_gateway.pages import cookies

_SERVICE_ACCOUNT = "system:serviceaccount:"


@dataclass(frozen=True)
class Visitor:
    kube: Kube
    username: str
    proxied: bool
    """The token came in a header, so signing out is not the gateway's to offer."""

    @property
    def home(self) -> str | None:
        """A service account's own namespace."""
        return self.username.split(":")[2] if self._is_service_account else None

    @property
    def short_name(self) -> str:
        return self.username.split(":")[3] if self._is_service_account else self.username

    @property
    def _is_service_account(self) -> bool:
        return self.username.startswith(_SERVICE_ACCOUNT) and self.username.count(":") == 3


async def _visitor(request: Request) -> Visitor:
    from_proxy = access.bearer_token(request)
    kube = access.connect(request, cookies.token(request) if from_proxy is None else from_proxy)
    visitor = Visitor(kube, await access.username(kube), proxied=from_proxy is not None)
    request.state.visitor = visitor  # for the header of every page, the error pages too
    return visitor


SignedIn = Annotated[Visitor, Depends(_visitor)]


async def _tasks(visitor: SignedIn, namespace: Namespace) -> Tasks:
    return Tasks(visitor.kube, namespace)


VisitorsTasks = Annotated[Tasks, Depends(_tasks)]
