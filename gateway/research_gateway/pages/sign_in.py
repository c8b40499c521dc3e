"""Sign in and out, and choose a namespace."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from research_core.kube.client import TASKS, ApiError
from research_gateway import access, problems, refusals
from research_gateway.pages import cookies, csrf, landing, returning
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.unsent import Unsent
from research_gateway.pages.visitor import SignedIn, identify
from research_gateway.problems import Problem

EXPIRED = "your token is no longer accepted; sign in again"

router = APIRouter()


@router.get("/")
async def home(request: Request, visitor: SignedIn) -> Response:
    namespaces = await landing.own_namespaces(request, visitor)
    return see(tasks_url(namespaces[0]) if namespaces else "/namespaces")


@router.get("/sign-in")
async def sign_in_form(
    request: Request, then: Annotated[str, Query(alias="next")] = "/", expired: bool = False
) -> Response:
    return form_page(request, then, EXPIRED if expired else "")


def form_page(request: Request, then: str, error: str, problem: Problem | None = None) -> Response:
    """The sign-in page. A form that could not be acted on travels along in a hidden input."""
    unsent = Unsent.of(request, problem)
    context = {"next": landing.own_page(then), "error": error, "unsent": unsent, "visitor": None}
    response = page(request, "sign_in.html", status=problem.status if problem else 200, **context)
    response.headers.update(problem.headers if problem else {})
    return response


@router.post("/sign-in", dependencies=csrf.CHECKED)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form(alias="next")] = "/"
) -> Response:
    token = token.strip().removeprefix("Bearer ")
    try:
        visitor = await identify(request, token)
        if unsent := Unsent.of(request):
            response = await returning.to_form(request, visitor, unsent)
        else:
            response = await landing.after_sign_in(request, visitor, then)
        cookies.keep_token(request, response, token)
    except (ApiError, Problem) as error:
        problem = problems.of(error)
        return form_page(request, then, str(problem), problem)
    if cookies.person(request) != visitor.id:
        is_another_user = landing.is_another_user(request, visitor)
        cookies.remember(
            request, response, visitor.id, None if is_another_user else cookies.namespace(request)
        )
    return response


@router.post("/sign-out", dependencies=csrf.CHECKED)
async def sign_out(request: Request) -> Response:
    response = see("/sign-in")
    cookies.forget_token(request, response)
    csrf.forget(request, response)  # or going back could repeat a sign-in
    cookies.remember(request, response, None, None)
    return response


@router.get("/namespaces")
async def choose_namespace(request: Request, visitor: SignedIn, name: str | None = None) -> Response:
    """Few people may list namespaces, so the name can always be typed."""
    if name is not None and re.fullmatch(access.NAMESPACE_PATTERN, typed := name.strip().lower()):
        return see(tasks_url(typed))
    known = [*await landing.own_namespaces(request, visitor), *await landing.listed_namespaces(visitor.kube)]
    why_none = ""
    if visitor.home and not known:
        why_none = refusals.missing_right(visitor.username, "list", TASKS.plural, visitor.home)
    return page(
        request,
        "namespaces.html",
        status=200 if name is None else 422,
        names=list(dict.fromkeys(known)),
        why_none=why_none,
        values={"name": name or ""},
        errors={} if name is None else {"name": "a namespace's name has only letters, digits and hyphens"},
    )
