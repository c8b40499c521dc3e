"""Sign in and out, and choose a namespace."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from research_core.kube.client import ApiError, Kind, Kube
from research_gateway import access, problems
from research_gateway.pages import cookies
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.visitor import SignedIn
from research_gateway.problems import Problem

_NAMESPACES = Kind("v1", "namespaces")
_MOST_NAMESPACES = 500
_OWN_PAGE = re.compile("/namespaces(/[a-z0-9][-a-z0-9.]*)*")

router = APIRouter()


@router.get("/")
async def home(request: Request, visitor: SignedIn) -> Response:
    namespace = cookies.namespace(request) or visitor.home
    return see(tasks_url(namespace) if namespace else "/namespaces")


@router.get("/sign-in")
async def sign_in_form(
    request: Request, then: Annotated[str, Query(alias="next")] = "/", expired: bool = False
) -> Response:
    error = "your token is no longer accepted; sign in again" if expired else ""
    return page(request, "sign_in.html", next=_own_page(then), error=error)


@router.post("/sign-in", dependencies=[Depends(cookies.require_proof)])
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form(alias="next")] = "/"
) -> Response:
    token = token.strip().removeprefix("Bearer ")
    response = see(_own_page(then))
    try:
        await access.username(access.connect(request, token))
        cookies.keep_token(request, response, token)
    except (ApiError, Problem) as error:
        problem = problems.of(error)
        again = page(request, "sign_in.html", status=problem.status, next=_own_page(then), error=str(problem))
        again.headers.update(problem.headers)
        return again
    return response


@router.post("/sign-out", dependencies=[Depends(cookies.require_proof)])
async def sign_out(request: Request) -> Response:
    response = see("/sign-in")
    cookies.forget_token(request, response)
    cookies.keep_namespace(request, response, None)
    return response


@router.get("/namespaces")
async def choose_namespace(request: Request, visitor: SignedIn, name: str | None = None) -> Response:
    """Few people may list namespaces, so the name can always be typed."""
    if name is not None and re.fullmatch(access.NAMESPACE_PATTERN, typed := name.strip().lower()):
        return see(tasks_url(typed))
    known = [cookies.namespace(request), visitor.home, *await _listed(visitor.kube)]
    return page(
        request,
        "namespaces.html",
        status=200 if name is None else 422,
        names=list(dict.fromkeys(filter(None, known))),
        values={"name": name or ""},
        errors={} if name is None else {"name": "a namespace's name has only letters, digits and hyphens"},
    )


async def _listed(kube: Kube) -> list[str]:
    try:
        found = await kube.request("GET", _NAMESPACES.path(None), params={"limit": str(_MOST_NAMESPACES)})
    except ApiError as error:
        if error.status != 403:
            raise
        return []
    names = (item["metadata"]["name"] for item in found["items"])
    return [name for name in names if not name.startswith("kube-")]


def _own_page(url: str) -> str:
    """A link to the sign-in form must not be able to send people on to another site."""
    return url if _OWN_PAGE.fullmatch(url) else "/"
